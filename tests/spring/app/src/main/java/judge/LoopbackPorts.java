package judge;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.web.server.ConfigurableWebServerFactory;
import org.springframework.core.env.Environment;

/**
 * Moves each web server to a free loopback port after Boot has configured it. Setting the ports as
 * properties would change the very config that is being judged.
 */
public final class LoopbackPorts implements BeanPostProcessor {
    /** The main server always starts before the management server. */
    private static final List<String> REAL_PORT_KEYS = List.of("local.server.port", "local.management.port");

    private static final List<Integer> configuredPorts = new ArrayList<>();

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ConfigurableWebServerFactory factory) {
            int port = (Integer) Reflection.call(factory, "getPort");
            // Without a management context this processor is registered twice.
            if (port > 0) {
                configuredPorts.add(port);
                factory.setPort(0);
            }
            factory.setAddress(InetAddress.getLoopbackAddress());
        }
        return bean;
    }

    static void report(Environment environment) {
        for (int server = 0; server < configuredPorts.size(); server++) {
            String realPort = environment.getRequiredProperty(REAL_PORT_KEYS.get(server));
            Report.say("port", configuredPorts.get(server) + ":" + realPort);
        }
    }
}
