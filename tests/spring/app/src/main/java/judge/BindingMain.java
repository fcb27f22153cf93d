package judge;

import java.time.Duration;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.context.LifecycleAutoConfiguration;
import org.springframework.boot.autoconfigure.context.LifecycleProperties;
import org.springframework.boot.autoconfigure.context.PropertyPlaceholderAutoConfiguration;
import org.springframework.context.ApplicationContext;

/** Binds the shutdown settings as a full application does, without the cost of a server. */
public final class BindingMain {
    public static void main(String[] args) {
        Class<?> serverProperties = Reflection.firstClass(
                "org.springframework.boot.web.server.autoconfigure.ServerProperties",
                "org.springframework.boot.autoconfigure.web.ServerProperties");
        SpringApplication application = new SpringApplication(
                PropertyPlaceholderAutoConfiguration.class, LifecycleAutoConfiguration.class, serverProperties);
        application.setWebApplicationType(WebApplicationType.NONE);
        try {
            ApplicationContext context = application.run(args);
            Duration timeout = context.getBean(LifecycleProperties.class).getTimeoutPerShutdownPhase();
            Report.say("shutdown", Reflection.call(context.getBean(serverProperties), "getShutdown"));
            Report.say("timeout-nanos", timeout.toNanos());
            Report.say("started", true);
        } catch (Exception failure) {
            Report.failAndHalt(failure);
        }
    }
}
