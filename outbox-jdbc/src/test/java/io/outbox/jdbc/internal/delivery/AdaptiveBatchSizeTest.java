package io.outbox.jdbc.internal.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class AdaptiveBatchSizeTest {

    private final AtomicLong clock = new AtomicLong();
    private final AdaptiveBatchSize batchSize = new AdaptiveBatchSize(500, clock::get);

    @Test
    void theSizeFollowsWhatTheHandlerProcessesAndDoublesBack() {
        batchSize.recordCommit(20, 500);
        assertThat(batchSize.getSize()).isEqualTo(40);
        batchSize.recordCommit(40, 40);
        assertThat(batchSize.getSize()).isEqualTo(80);
        batchSize.recordCommit(1, 80);
        assertThat(batchSize.getSize()).isEqualTo(8);
    }

    @Test
    void deadlocksFirstSerialiseTheWorkersAndThenShrinkTheBatchUntilTheCooldownEnds() {
        batchSize.recordConflict(400);
        assertThat(batchSize.isSingleThreaded()).isTrue();
        assertThat(batchSize.getSize()).isEqualTo(500);

        batchSize.recordConflict(400);
        assertThat(batchSize.getSize()).isEqualTo(50);

        clock.addAndGet(AdaptiveBatchSize.DEADLOCK_COOLDOWN.toNanos());
        assertThat(batchSize.isSingleThreaded()).isFalse();
        assertThat(batchSize.getSize()).isEqualTo(500);
    }

    @Test
    void aBatchThatTimedOutDoesNotGrowBackBeforeTheCooldownEnds() {
        batchSize.recordTimeout(2);
        clock.addAndGet(AdaptiveBatchSize.TIMEOUT_COOLDOWN.toNanos() - 1);
        batchSize.recordCommit(1, 1);
        assertThat(batchSize.getSize()).isOne();

        clock.incrementAndGet();
        assertThat(batchSize.getSize()).isEqualTo(500);
    }
}
