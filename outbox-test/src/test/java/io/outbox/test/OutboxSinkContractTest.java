package io.outbox.test;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Checks that the contract detects defective sinks. */
class OutboxSinkContractTest {

    enum Defect {
        NONE,
        TRUNCATES_PAYLOAD,
        REVERSES_BATCH,
        CONTINUES_AFTER_REJECTION,
        REFUSES_BLOCKED_TOPIC,
        REFUSES_DURING_OUTAGE,
        ACKNOWLEDGES_DURING_OUTAGE
    }

    @Test
    void correctSinkPasses() {
        assertThatCode(() -> runContract(Defect.NONE)).doesNotThrowAnyException();
    }

    @ParameterizedTest
    @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "NONE")
    void defectiveSinkFails(Defect defect) {
        assertThatThrownBy(() -> runContract(defect)).isInstanceOf(AssertionError.class);
    }

    @SuppressWarnings("JUnitMethodInvoked") // The test methods are the subject of this test.
    private static void runContract(Defect defect) throws Exception {
        var contract = new InMemoryContract(defect);
        contract.idsAndPayloadsArriveUnchanged();
        contract.concurrentDeliveriesKeepEachKeyInOrder();
        contract.rejectedRecordIsRefusedAndStopsOnlyItsOwnKey();
        contract.blockedTopicCountsNoAttemptAndDoesNotStopOtherTopics();
        contract.unresponsiveDestinationIsUnavailableAndDeliveryResumesInOrder();
    }

    /** Private, so that JUnit does not discover it. */
    private static final class InMemoryContract extends OutboxSinkContract {

        private final Defect defect;
        private final List<ReceivedMessage> messages = new CopyOnWriteArrayList<>();
        private volatile boolean suspended;

        InMemoryContract(Defect defect) {
            this.defect = defect;
        }

        @Override
        protected OutboxSink createSink() {
            return (records, _) -> {
                Set<Object> failedKeys = new HashSet<>();
                List<Outcome> outcomes = new ArrayList<>();
                for (OutboxRecord record : defect == Defect.REVERSES_BATCH ? records.reversed() : records) {
                    Outcome outcome = failedKeys.contains(record.orderingKey()) ? Outcome.UNSENT : sendRecord(record);
                    if (!outcome.equals(Outcome.DELIVERED) && defect != Defect.CONTINUES_AFTER_REJECTION) {
                        failedKeys.add(record.orderingKey());
                    }
                    outcomes.add(outcome);
                }
                return outcomes;
            };
        }

        private Outcome sendRecord(OutboxRecord record) {
            if (suspended) {
                return switch (defect) {
                    case REFUSES_DURING_OUTAGE -> new Outcome.Refused("timeout");
                    case ACKNOWLEDGES_DURING_OUTAGE -> Outcome.DELIVERED;
                    default -> new Outcome.Unavailable("timeout");
                };
            }
            if (record.topic().equals(getBlockedTopic())) {
                return defect == Defect.REFUSES_BLOCKED_TOPIC
                        ? new Outcome.Refused("missing")
                        : new Outcome.Blocked("missing");
            }
            if (Arrays.equals(record.payload(), createRejectedPayload())) {
                return new Outcome.Refused("invalid");
            }
            messages.add(new ReceivedMessage(
                    record.id(), defect == Defect.TRUNCATES_PAYLOAD ? new byte[0] : record.payload()));
            return Outcome.DELIVERED;
        }

        @Override
        protected String createTopic() {
            messages.clear();
            return "orders";
        }

        @Override
        protected List<ReceivedMessage> readMessages(String topic) {
            return messages;
        }

        @Override
        protected byte[] createRejectedPayload() {
            return new byte[] {42};
        }

        @Override
        protected String getBlockedTopic() {
            return "missing";
        }

        @Override
        protected AutoCloseable suspendDestination() {
            suspended = true;
            return () -> suspended = false;
        }
    }
}
