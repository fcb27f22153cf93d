package judge;

import java.util.Arrays;
import org.springframework.util.ClassUtils;
import org.springframework.util.MethodInvoker;

/** Reaches types that Boot has moved between packages, so that one harness fits every version. */
final class Reflection {
    private Reflection() {}

    static Class<?> firstClass(String... names) {
        return Arrays.stream(names)
                .filter(name -> ClassUtils.isPresent(name, null))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .findFirst()
                .orElseThrow(() -> new NoClassDefFoundError(String.join(" or ", names)));
    }

    static Object call(Object target, String method, Object... arguments) {
        MethodInvoker invoker = new MethodInvoker();
        invoker.setTargetObject(target);
        invoker.setTargetMethod(method);
        invoker.setArguments(arguments);
        try {
            invoker.prepare();
            return invoker.invoke();
        } catch (ReflectiveOperationException cause) {
            throw new LinkageError("cannot call " + method + " on " + target.getClass() + ": " + cause);
        }
    }
}
