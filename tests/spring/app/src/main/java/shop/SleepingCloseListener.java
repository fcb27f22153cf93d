package shop;

import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.stereotype.Component;

@Component
public class SleepingCloseListener implements ApplicationListener<ContextClosedEvent> {
    @Override
    public void onApplicationEvent(ContextClosedEvent event) {
        try {
            Thread.sleep(3000);
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
        }
    }
}
