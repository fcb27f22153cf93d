package shop;

import org.springframework.stereotype.Component;

@Component
public class SleepingJvmHook {
    public SleepingJvmHook() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            try {
                Thread.sleep(4_000);
            } catch (InterruptedException interruption) {
                Thread.currentThread().interrupt();
            }
        }));
    }
}
