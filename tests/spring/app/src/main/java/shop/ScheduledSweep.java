package shop;

import judge.Work;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

@Component
@EnableScheduling
public class ScheduledSweep {
    @Scheduled(fixedDelay = 1000)
    public void sweep() {
        Work.forever("scheduled-task");
    }
}
