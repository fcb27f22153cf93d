package judge;

import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.util.StringUtils;

/** A full application, made of the classes that {@code -Djudge.classes} names. Nothing is scanned. */
@EnableAutoConfiguration
public final class ServerMain {
    public static void main(String[] args) throws ClassNotFoundException {
        List<Class<?>> classes = new ArrayList<>(List.of(ServerMain.class, LoopbackPorts.class));
        for (String name : StringUtils.commaDelimitedListToSet(System.getProperty("judge.classes"))) {
            classes.add(Class.forName(name));
        }
        try {
            ApplicationContext context = SpringApplication.run(classes.toArray(Class<?>[]::new), args);
            LoopbackPorts.report(context.getEnvironment());
            IndicatorSpy.install(context);
            Report.say("started", true);
        } catch (Exception failure) {
            Report.failAndHalt(failure);
        }
    }
}
