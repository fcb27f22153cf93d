package shop.boot2;

import java.util.concurrent.TimeUnit;
import javax.annotation.PreDestroy;
import org.springframework.stereotype.Component;

@Component
public class SleepingCleanup {
    @PreDestroy
    public void flush() throws InterruptedException {
        TimeUnit.SECONDS.sleep(3);
    }
}
