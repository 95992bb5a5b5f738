package io.outbox.examples.demo;

import io.outbox.OutboxAdmin;
import io.outbox.capture.Capture;
import io.outbox.testservers.Database;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/** A running application that captures a database. */
record CaptureApplication(ConfigurableApplicationContext application) implements AutoCloseable {

    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    static CaptureApplication start(SpringApplicationBuilder builder, Database database, String... arguments) {
        Stream<String> connection = Stream.of(
                "--spring.datasource.url=" + database.url(),
                "--spring.datasource.username=" + database.user(),
                "--spring.datasource.password=" + database.password());
        return new CaptureApplication(builder.bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .run(Stream.concat(connection, Stream.of(arguments)).toArray(String[]::new)));
    }

    void awaitDelivery() throws InterruptedException {
        Instant deadline = Instant.now().plus(TIMEOUT);
        // A change can move between subscriptions while they are counted, so two consecutive checks must pass.
        for (int idleCheckCount = 0; idleCheckCount < 2; idleCheckCount = isIdle() ? idleCheckCount + 1 : 0) {
            if (Instant.now().isAfter(deadline)) {
                throw new IllegalStateException("The changes were not delivered within " + TIMEOUT);
            }

            Thread.sleep(100);
        }
    }

    /** Each row of {@code query} must contain a name and a count. */
    Map<String, Long> queryCounts(String query) {
        Map<String, Long> counts = new TreeMap<>();
        application.getBean(JdbcTemplate.class).query(query, row -> {
            counts.put(row.getString(1), row.getLong(2));
        });
        return counts;
    }

    private boolean isIdle() {
        return application.getBean(Capture.class).list().stream()
                        .allMatch(table -> table.state().equals("streaming"))
                && application.getBean(OutboxAdmin.class).backlog().stream()
                        .allMatch(backlog -> backlog.queued() + backlog.held() == 0);
    }

    @Override
    public void close() {
        application.close();
    }
}
