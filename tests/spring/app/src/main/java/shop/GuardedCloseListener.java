package shop;

import java.util.concurrent.TimeUnit;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

@Component
public class GuardedCloseListener {
    private static final long DELAY_SECONDS = 3;

    @EventListener
    public void onClose(ContextClosedEvent event) throws InterruptedException {
        if (event.getApplicationContext().getParent() != null) {
            return;
        }
        TimeUnit.SECONDS.sleep(DELAY_SECONDS);
    }
}
