package io.outbox.jdbc.internal.relay;

import static io.outbox.jdbc.internal.delivery.EventSource.HELD;
import static io.outbox.jdbc.internal.delivery.EventSource.QUEUE;
import static io.outbox.jdbc.internal.relay.RoundSchedule.NEVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.jdbc.internal.delivery.RoundResult;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RoundScheduleTest {

    private static final long MS = 1_000_000;
    private static final RoundResult EMPTY = new RoundResult(0, 0, List.of(), false, false, null);
    private static final RoundResult DELIVERED = new RoundResult(1, 1, List.of(), false, false, null);

    private final RoundSchedule schedule = new RoundSchedule(2);

    @Test
    void aCommitStartsARoundAtOnceAndTwoEmptyRoundsFollowIt() {
        assertThat(schedule.getStartTime(QUEUE, false)).isEqualTo(NEVER);
        schedule.onCommit(MS);
        assertThat(schedule.getStartTime(QUEUE, false)).isEqualTo(MS);

        assertThat(runQueueRound(MS, DELIVERED, 1)).isEqualTo(4 * MS);
        assertThat(runQueueRound(4 * MS, EMPTY, 1)).isEqualTo(10 * MS);
        assertThat(runQueueRound(10 * MS, EMPTY, 1)).isEqualTo(NEVER);
    }

    @Test
    void aCommitDuringARoundIsNotLost() {
        schedule.onRoundStart(QUEUE, 0);
        schedule.onCommit(MS);
        assertThat(schedule.getStartTime(QUEUE, false)).isEqualTo(NEVER);

        schedule.onQueueRoundEnd(2 * MS, EMPTY, 1);

        assertThat(schedule.getStartTime(QUEUE, false)).isEqualTo(2 * MS);
    }

    @ParameterizedTest
    @CsvSource({"500, 0", "1000, 0", "2000, 30", "100000, 50"})
    void theLingerGrowsWithTheCommitRate(long commitsPerSecond, long lingerMillis) {
        runQueueRound(1000 * MS, DELIVERED, commitsPerSecond);
        schedule.onCommit(1000 * MS);

        assertThat(schedule.getStartTime(QUEUE, false)).isEqualTo((1000 + lingerMillis) * MS);
    }

    @Test
    void aBacklogStartsRoundsUpToTheLimitUnlessSingleThreaded() {
        runQueueRound(0, new RoundResult(9, 9, List.of(), true, true, null), 0);
        schedule.onRoundStart(QUEUE, MS);
        assertThat(schedule.getStartTime(QUEUE, true)).isEqualTo(NEVER);
        assertThat(schedule.getStartTime(QUEUE, false)).isEqualTo(MS);

        schedule.onRoundStart(QUEUE, MS);
        assertThat(schedule.getStartTime(QUEUE, false)).isEqualTo(NEVER);
    }

    @Test
    void onlyASlowRoundIsJoinedByAnother() {
        schedule.onRoundStart(QUEUE, 0);
        schedule.onPoll(10 * MS, true, false);
        assertThat(schedule.getStartTime(QUEUE, false)).isEqualTo(NEVER);

        schedule.onPoll(100 * MS, true, false);
        assertThat(schedule.getStartTime(QUEUE, false)).isEqualTo(10 * MS);
    }

    @Test
    void heldRoundsThatDeliverNothingTakeATenthOfTheTime() {
        schedule.onRoundStart(HELD, 0);
        schedule.onHeldRoundEnd(10 * MS, RoundResult.RETRY_IMMEDIATELY);

        assertThat(schedule.getStartTime(HELD, false)).isEqualTo(100 * MS);
    }

    @Test
    void aHeldRoundThatFoundItsLanesLockedGoesBeforeTheNextQueueRound() {
        schedule.onRoundStart(QUEUE, 0);
        schedule.onRoundStart(HELD, 0);
        schedule.onHeldRoundEnd(MS, EMPTY);
        schedule.onQueueRoundEnd(2 * MS, RoundResult.RETRY_IMMEDIATELY, 0);

        assertThat(schedule.getStartTime(HELD, false)).isLessThan(schedule.getStartTime(QUEUE, false));
    }

    @Test
    void aSuspensionDelaysBothKindsOfRound() {
        schedule.onPoll(0, true, true);
        schedule.suspendUntil(200 * MS);

        assertThat(List.of(schedule.getStartTime(QUEUE, false), schedule.getStartTime(HELD, false)))
                .containsOnly(200 * MS);
    }

    /** Returns the start time of the next round. */
    private long runQueueRound(long now, RoundResult result, long commitCount) {
        schedule.onRoundStart(QUEUE, now);
        schedule.onQueueRoundEnd(now, result, commitCount);
        return schedule.getStartTime(QUEUE, false);
    }
}
