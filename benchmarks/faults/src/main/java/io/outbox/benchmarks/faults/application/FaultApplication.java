package io.outbox.benchmarks.faults.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.benchmarks.faults.sabotage.Sabotage;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** A relay, or with {@code faults.writer-seed} a writer. It prints one line when it is ready, and then reads commands. */
@SpringBootApplication(proxyBeanMethods = false)
public class FaultApplication {
    static void main(String[] arguments) throws IOException {
        var interceptor = new CallInterceptor();
        new SpringApplicationBuilder(FaultApplication.class)
                .properties("spring.config.name=faults")
                .initializers((ConfigurableApplicationContext context) -> registerInterceptors(context, interceptor))
                .run(arguments);
        System.out.println("ready");
        // Standard input reaches EOF when the parent process exits, even if it was killed.
        new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines().forEach(interceptor::executeCommand);
        System.exit(0);
    }

    private static void registerInterceptors(ConfigurableApplicationContext context, CallInterceptor interceptor) {
        context.getBeanFactory().registerSingleton("callInterceptor", interceptor);
        Sabotage sabotage = context.getEnvironment().getProperty("faults.sabotage", Sabotage.class);
        if (sabotage != null) {
            context.getBeanFactory().addBeanPostProcessor(sabotage);
        }
    }
}
