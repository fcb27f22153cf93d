package shop;

import org.springframework.context.SmartLifecycle;
import org.springframework.stereotype.Component;

@Component
public class SleepingLifecycle implements SmartLifecycle {
    private static final long FLUSH_MILLIS = 4 * 1000;

    private volatile boolean running;

    @Override
    public void start() {
        running = true;
    }

    @Override
    public void stop() {
        try {
            Thread.sleep(FLUSH_MILLIS);
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
        }
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
