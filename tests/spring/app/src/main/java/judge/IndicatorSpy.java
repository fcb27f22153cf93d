package judge;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/** Reports each health indicator as it is consulted, which shows what a URL holds without any config. */
final class IndicatorSpy {
    private IndicatorSpy() {}

    static void install(ApplicationContext context) {
        for (String registry : List.of("healthContributorRegistry", "reactiveHealthContributorRegistry")) {
            if (context.containsBean(registry)) {
                wrapContributors(context.getBean(registry));
            }
        }
    }

    private static void wrapContributors(Object registry) {
        List<String> names = new ArrayList<>();
        for (Object entry : (Iterable<?>) registry) {
            names.add((String) Reflection.call(entry, entry instanceof Record ? "name" : "getName"));
        }
        for (String name : names) {
            Object contributor = Reflection.call(registry, "unregisterContributor", name);
            Reflection.call(registry, "registerContributor", name, spy(name, contributor));
        }
    }

    private static Object spy(String name, Object contributor) {
        Class<?>[] interfaces = ClassUtils.getAllInterfaces(contributor);
        return Proxy.newProxyInstance(IndicatorSpy.class.getClassLoader(), interfaces, (proxy, method, arguments) -> {
            // Boot 4 adapts every reactive indicator on each request, member of the group or not.
            if (method.getName().equals("asHealthContributor")) {
                return InvocationHandler.invokeDefault(proxy, method, arguments);
            }
            if (method.getDeclaringClass() != Object.class) {
                Report.say("consulted", name);
            }
            return method.invoke(contributor, arguments);
        });
    }
}
