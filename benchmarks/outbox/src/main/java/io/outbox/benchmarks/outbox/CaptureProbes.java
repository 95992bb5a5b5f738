package io.outbox.benchmarks.outbox;

import io.outbox.benchmarks.node.Probe;
import io.outbox.capture.Capture;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.Outbox;
import java.util.Map;
import javax.sql.DataSource;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

@Configuration(proxyBeanMethods = false)
class CaptureProbes {

    /** Times the removal of all captures, their installation by a new instance, and a start with the triggers installed. */
    @Bean
    Probe installation(Capture capture, DataSource dataSource, Environment environment) {
        return _ -> {
            TriggerSettings settings = TriggerSettings.builder(environment.getRequiredProperty("outbox.capture.tables"))
                    .topicPrefix(environment.getRequiredProperty("outbox.capture.topic-prefix"))
                    .build();
            Runnable start = () -> {
                try (Outbox outbox =
                        Outbox.builder(dataSource).relayEnabled(false).build()) {
                    Capture.builder(outbox).triggers(settings).build().start();
                }
            };
            return Map.of(
                    "remove_ms", measureMillis(() -> capture.list().forEach(status -> capture.remove(status.name()))),
                    "install_ms", measureMillis(start),
                    "restart_ms", measureMillis(start),
                    "check_ms", measureMillis(capture::list));
        };
    }

    private static double measureMillis(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e6;
    }
}
