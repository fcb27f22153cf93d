package judge;

/** Tells the recorder what happened, one fact to a line of standard output. */
public final class Report {
    private Report() {}

    public static void say(String name, Object value) {
        // The leading line break keeps the fact clear of a half-written log line.
        System.out.print("\njudge " + name + "=" + value + "\n");
        System.out.flush();
    }

    /** Reports the root cause of a failed start-up, and ends the process. */
    static void failAndHalt(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        String message = String.valueOf(root.getMessage()).lines().findFirst().orElse("");
        say("failure", root.getClass().getSimpleName() + ": " + message);
        Runtime.getRuntime().halt(1);
    }
}
