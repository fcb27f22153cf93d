package shop;

import judge.Work;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
public class OrderController {
    @GetMapping("/request")
    public void list() {
        Work.untilInterrupted("request");
    }

    @GetMapping("/uninterruptible-request")
    public void export() {
        Work.forever("uninterruptible-request");
    }
}
