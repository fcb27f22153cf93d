package shop;

import judge.Work;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.stereotype.Component;

@Component
@EnableAsync
public class AsyncMailer {
    @Async
    @EventListener(ApplicationReadyEvent.class)
    public void sendBacklog() {
        Work.forever("async-task");
    }
}
