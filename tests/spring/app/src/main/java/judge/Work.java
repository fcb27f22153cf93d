package judge;

import java.util.concurrent.CountDownLatch;

/** Work that never finishes, so that every wait for it runs to its limit. */
public final class Work {
    private Work() {}

    public static void untilInterrupted(String load) {
        Report.say("stuck", load);
        try {
            new CountDownLatch(1).await();
        } catch (InterruptedException interruption) {
            Thread.currentThread().interrupt();
        }
    }

    /** Like a blocking socket read, this outlives an interrupt. */
    public static void forever(String load) {
        while (true) {
            untilInterrupted(load);
            Thread.interrupted();
        }
    }
}
