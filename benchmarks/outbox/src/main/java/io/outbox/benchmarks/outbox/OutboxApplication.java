package io.outbox.benchmarks.outbox;

import io.outbox.benchmarks.node.Relay;
import io.outbox.jdbc.Outbox;
import java.time.Instant;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

@SpringBootApplication
class OutboxApplication {
    @Bean
    Relay benchmarkRelay(Outbox outbox) {
        return new Relay() {
            @Override
            public Instant startRelay() {
                Instant start = Instant.now();
                outbox.startRelay();
                return start;
            }

            @Override
            public void stopRelay() {
                outbox.stopRelay();
            }
        };
    }
}
