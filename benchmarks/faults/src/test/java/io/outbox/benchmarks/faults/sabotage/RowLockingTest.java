package io.outbox.benchmarks.faults.sabotage;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RowLockingTest {
    private static final String LOCK = "FOR UPDATE SKIP LOCKED";
    private static final String CLAIM = "SELECT lane FROM s.outbox_lane WHERE EXISTS (SELECT FROM s.outbox_event) ";

    private final AtomicInteger rewriteCount = new AtomicInteger();
    private final RowLocking rowLocking = new RowLocking(rewriteCount::incrementAndGet);

    @Test
    void movesLockToReadInSameString() {
        String read = "; SELECT * FROM (SELECT * FROM s.outbox_event LIMIT greatest(1, ?)%s) e";

        assertThat(rowLocking.rewriteSql(CLAIM + LOCK + read.formatted("")))
                .isEqualTo(CLAIM + read.formatted(" " + LOCK));
        assertThat(rewriteCount).hasValue(1);
    }

    @Test
    void movesLockToReadInLaterString() {
        String read = "SELECT * FROM s.outbox_event LIMIT ?";

        assertThat(rowLocking.rewriteSql(read)).isEqualTo(read);
        assertThat(rowLocking.rewriteSql(CLAIM + LOCK)).isEqualTo(CLAIM);
        assertThat(rewriteCount).hasValue(0);
        assertThat(rowLocking.rewriteSql(read)).isEqualTo(read + " " + LOCK);
    }

    @Test
    void doesNotRewriteClaimOfHeldEvents() {
        String claim = "SELECT lane FROM s.outbox_lane " + LOCK + "; SELECT * FROM s.outbox_held LIMIT ?";

        assertThat(rowLocking.rewriteSql(claim)).isEqualTo(claim);
        assertThat(rewriteCount).hasValue(0);
    }
}
