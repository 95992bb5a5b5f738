package io.outbox.benchmarks.faults.application;

import io.outbox.sink.OutboxSink;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Applies the active {@link CallFault} to the calls of this process's listeners and sink. Thread-safe. */
final class CallInterceptor implements BeanPostProcessor {
    private static final Logger log = LoggerFactory.getLogger(CallInterceptor.class);

    private final Map<CallFault.Destination, ActiveFault> activeFaults = new ConcurrentHashMap<>();

    interface Call<T extends @Nullable Object, E extends Throwable> {
        T proceed() throws E;
    }

    private record ActiveFault(CallFault fault, Instant end, AtomicInteger callCount) {}

    /** Parses a line of {@link CallFault#toCommand}. */
    void executeCommand(String command) {
        String[] fields = command.split(" ", -1);
        activeFaults.put(
                CallFault.Destination.valueOf(fields[0]),
                new ActiveFault(CallFault.valueOf(fields[1]), Instant.parse(fields[2]), new AtomicInteger()));
    }

    /** The fault occurs either before or after {@code call} has had its effect. */
    <T extends @Nullable Object, E extends Throwable> T intercept(CallFault.Destination destination, Call<T, E> call)
            throws E, InterruptedException {
        boolean beforeCall = ThreadLocalRandom.current().nextBoolean();
        if (beforeCall) {
            applyFault(destination);
        }
        T result = call.proceed();
        if (!beforeCall) {
            applyFault(destination);
        }
        return result;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (!(bean instanceof OutboxSink)) {
            return bean;
        }
        var proxy = new ProxyFactory(bean);
        proxy.addAdvice((MethodInterceptor)
                invocation -> invocation.getMethod().getName().equals("deliver")
                        ? this.<@Nullable Object, Throwable>intercept(CallFault.Destination.SINK, invocation::proceed)
                        : invocation.proceed());
        return proxy.getProxy();
    }

    private void applyFault(CallFault.Destination destination) throws InterruptedException {
        ActiveFault active = activeFaults.get(destination);
        if (active != null && Instant.now().isBefore(active.end())) {
            int callIndex = active.callCount().getAndIncrement();
            if (callIndex == 0) {
                log.info("{}", active.fault().toLogMarker(destination));
            }
            if (callIndex < active.fault().maxCallCount) {
                active.fault().apply(active.end());
            }
        }
    }
}
