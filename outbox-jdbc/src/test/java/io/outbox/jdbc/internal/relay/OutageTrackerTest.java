package io.outbox.jdbc.internal.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.jdbc.LogCapture;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class OutageTrackerTest {

    private final SQLException connectionLost = new SQLException("connection lost", "08006");

    @AutoClose
    private final LogCapture log = new LogCapture();

    private final AtomicLong clock = new AtomicLong();
    private final OutageTracker tracker = new OutageTracker(clock::get);
    private final OutageTracker.Task poller = tracker.createTask("poller", OutageTracker.MAX_DELAY);
    private final OutageTracker.Task broker = tracker.createTask("broker", OutageTracker.MAX_DELAY);

    @Test
    void tasksThatLoseTheDatabaseShareOneWarningOneReminderAndOneRecovery() {
        poller.recordFailure(connectionLost);
        broker.recordFailure(connectionLost);
        assertThat(log.findLines("The database is unavailable")).hasSize(1);
        clock.addAndGet(OutageTracker.REMINDER_PERIOD.toNanos());
        broker.recordFailure(connectionLost);
        assertThat(log.findLines("The database is unavailable")).hasSize(2);

        poller.recordSuccess();
        assertThat(tracker.getOutages()).containsOnlyKeys("broker");
        assertThat(log.findLines("available again")).isEmpty();
        broker.recordSuccess();
        assertThat(log.findLines("available again")).hasSize(1);
    }

    @Test
    void aResourceThatAlternatesIsLoggedThreeTimesAMinute() {
        for (int i = 0; i < 100; i++) {
            poller.recordFailure(connectionLost);
            poller.recordSuccess();
        }

        assertThat(log.findLines("The database")).hasSize(6);
    }

    @Test
    void theDelayGrowsToItsLimitAndIsResetByASuccess() {
        List<Duration> delays = Stream.generate(() -> poller.recordFailure(connectionLost))
                .limit(50)
                .toList();
        poller.recordSuccess();

        assertThat(delays.getLast()).isBetween(Duration.ofMillis(3750), OutageTracker.MAX_DELAY);
        assertThat(poller.recordFailure(connectionLost)).isLessThanOrEqualTo(Duration.ofMillis(100));
    }
}
