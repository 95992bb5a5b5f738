package io.outbox.benchmarks.faults.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DeliveryComparisonTest {
    private final DeliveryComparison comparison = new DeliveryComparison();

    @BeforeEach
    void commitTwoEventsOfOneKey() {
        comparison.addCommitted("first", "topic", "key", 1, 7, 1000);
        comparison.addCommitted("second", "topic", "key", 2, 7, 1000);
    }

    @Test
    void repeatWithSameIdIsDuplicate() {
        receiveEvents("first", "second", "first");

        assertThat(createReport()).isEqualTo(new DeliveryReport(2, 0, 0, 0, 1, 2, 0, Duration.ofSeconds(1), List.of()));
        assertThat(createReport().hasViolations()).isFalse();
    }

    @Test
    void repeatWithOtherIdIsPhantom() {
        receiveEvents("first", "second", "other");

        assertViolations(0, 1, 0);
    }

    @Test
    void aChangedPayloadOrKeyDoesNotDeliverTheEvent() {
        comparison.addReceived("first", "topic", "key", 0, 8, 2000);
        comparison.addReceived("second", "topic", "other", 0, 7, 2000);

        assertViolations(2, 2, 0);
    }

    @Test
    void anUnreadEventIsLost() {
        receiveEvents("second");

        assertViolations(1, 0, 0);
    }

    @Test
    void laterDuplicateDoesNotRepairOrder() {
        receiveEvents("second", "first", "second");

        assertViolations(0, 0, 1);
    }

    @Test
    void aKeyInTwoPartitionsHasNoOrder() {
        receiveEvents("first");
        comparison.addReceived("second", "topic", "key", 1, 7, 2000);

        assertViolations(0, 0, 1);
    }

    @Test
    void onlyUninterruptedTimeWithoutFaultsCountsAsStall() {
        comparison.addReceived("first", "topic", "key", 0, 7, 12_000);
        comparison.addReceived("second", "topic", "key", 0, 7, 80_000);

        assertThat(createReport())
                .extracting(
                        DeliveryReport::longestStall,
                        DeliveryReport::hasStalled,
                        DeliveryReport::deliveredDuringFaults,
                        DeliveryReport::deliveredWithFaultActive)
                .containsExactly(Duration.ofSeconds(20), false, 1L, 1L);
    }

    @Test
    void lateDeliveryAfterLastFaultIsStall() {
        receiveEvents("first");
        comparison.addReceived("second", "topic", "key", 0, 7, 80_001);

        assertThat(createReport().hasStalled()).isTrue();
        assertThat(createReport().hasViolations()).isFalse();
    }

    /** No fault is active before 10 s, from 40 to 55 s, and after 60 s. */
    private DeliveryReport createReport() {
        var timeline = new FaultTimeline(
                0,
                List.of(
                        new FaultTimeline.Interval(55_000, 60_000),
                        new FaultTimeline.Interval(10_000, 40_000),
                        new FaultTimeline.Interval(11_000, 11_500)));
        return comparison.createReport(timeline, 100_000);
    }

    private void receiveEvents(String... ids) {
        for (String id : ids) {
            comparison.addReceived(id, "topic", "key", 0, 7, 2000);
        }
    }

    private void assertViolations(long lost, long phantom, long outOfOrder) {
        assertThat(createReport())
                .extracting(
                        DeliveryReport::lost,
                        DeliveryReport::phantom,
                        DeliveryReport::outOfOrder,
                        DeliveryReport::hasViolations)
                .containsExactly(lost, phantom, outOfOrder, true);
    }
}
