package io.outbox.jdbc.internal.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.jdbc.internal.store.ClaimedBatch;
import io.outbox.jdbc.internal.store.StoredEvent;
import io.outbox.jdbc.settings.RetrySettings;
import java.time.Duration;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryPolicyTest {

    private final StoredEvent event = new StoredEvent(0, 1, "", 0, false, null);

    @ParameterizedTest
    @CsvSource({"0, 1000", "1, 2000", "3, 8000", "5000, 300000"})
    void theDelayDoublesUpToItsLimitWithJitter(int attempts, long millis) {
        RetrySettings retry = new RetrySettings(Integer.MAX_VALUE, Duration.ofSeconds(1), Duration.ofMinutes(5));

        Set<Long> delays = Stream.generate(() -> RetryPolicy.computeRetryState(
                                event,
                                new ClaimedBatch.KeyHead("", attempts, 0),
                                new DeliveryFailure(DeliveryFailure.Type.REFUSED, "no"),
                                retry)
                        .delay()
                        .toMillis())
                .limit(100)
                .collect(Collectors.toSet());

        assertThat(delays)
                .hasSizeGreaterThan(10)
                .allSatisfy(delay -> assertThat(delay).isBetween(millis * 3 / 4, millis));
    }
}
