package io.outbox.test;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.Header;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import io.outbox.sink.SizeLimit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/**
 * The JUnit tests that every {@link OutboxSink} must pass for the relay's guarantees to hold. Extend this class, and
 * implement its abstract methods with a real destination. The tests must not run in parallel.
 */
public abstract class OutboxSinkContract {

    /** The relay's default. */
    private static final Duration DELIVERY_TIMEOUT = Duration.ofSeconds(10);

    private static final Duration OUTAGE_DELIVERY_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration RETRY_TIMEOUT = Duration.ofSeconds(60);

    /** For subclasses. */
    protected OutboxSinkContract() {}

    /** A message as the destination stored it. A tombstone's {@code payload} may be null or empty. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    public record ReceivedMessage(String id, byte @Nullable [] payload) {}

    /** Returns a new sink, which the test closes. */
    protected abstract OutboxSink createSink() throws Exception;

    /** Creates an empty topic that accepts records, and returns its name. */
    protected abstract String createTopic() throws Exception;

    /** Returns every message of {@code topic} so far, including duplicates, in arrival order for each key. */
    protected abstract List<ReceivedMessage> readMessages(String topic) throws Exception;

    /** Returns a payload that the destination rejects on any topic from {@link #createTopic}, such as a large one. */
    protected abstract byte[] createRejectedPayload();

    /** Returns a topic that accepts no records while others do, such as one that does not exist. */
    protected abstract String getBlockedTopic();

    /** Makes the destination stop responding to the sink, without closing connections, until the result is closed. */
    protected abstract AutoCloseable suspendDestination() throws Exception;

    @Test
    public void idsAndPayloadsArriveUnchanged() throws Exception {
        String topic = createTopic();
        byte[] binary = {0, -1, 13, 10, -61};
        List<OutboxRecord> records = List.of(
                createRecord(topic, "ключ", binary), createRecord(topic, null, binary), createRecord(topic, "", null));
        try (OutboxSink sink = createSink()) {
            sink.probe(RETRY_TIMEOUT);
            assertThat(sink.sizeLimit().bytes()).isGreaterThan(SizeLimit.EVENT_OVERHEAD);
            assertThat(deliverWithRetries(sink, records)).containsOnly(Outcome.DELIVERED);
        }

        List<ReceivedMessage> messages = readMessages(topic);
        assertThat(messages).map(ReceivedMessage::id).hasSameElementsAs(getIds(records));
        for (ReceivedMessage message : messages) {
            if (message.id().equals(records.getLast().id())) {
                assertThat(message.payload()).isNullOrEmpty();
            } else {
                assertThat(message.payload()).isEqualTo(binary);
            }
        }
    }

    @Test
    public void concurrentDeliveriesKeepEachKeyInOrder() throws Exception {
        String topic = createTopic();
        List<List<OutboxRecord>> batches = IntStream.range(0, 3)
                .mapToObj(index -> createRecords(topic, "batch" + index + "-", 60))
                .toList();
        try (OutboxSink sink = createSink();
                ExecutorService executor = Executors.newCachedThreadPool()) {
            List<Callable<List<Outcome>>> deliveries = new ArrayList<>();
            batches.forEach(batch -> deliveries.add(() -> deliverWithRetries(sink, batch)));
            for (Future<List<Outcome>> outcomes : executor.invokeAll(deliveries)) {
                assertThat(outcomes.get()).containsOnly(Outcome.DELIVERED);
            }
        }

        assertArrivedInOrder(topic, batches.stream().flatMap(List::stream).toList());
    }

    @Test
    public void rejectedRecordIsRefusedAndStopsOnlyItsOwnKey() throws Exception {
        String topic = createTopic();
        List<OutboxRecord> earlier = createRecords(topic, "key", 12);
        OutboxRecord rejected = createRecord(topic, "key0", createRejectedPayload());
        List<OutboxRecord> later = createRecords(topic, "key", 12);
        List<OutboxRecord> records = new ArrayList<>(earlier);
        records.add(rejected);
        records.addAll(later);
        List<OutboxRecord> expected = new ArrayList<>(earlier);
        later.stream().filter(record -> !hasSameKey(record, rejected)).forEach(expected::add);

        try (OutboxSink sink = createSink()) {
            List<Outcome> outcomes = deliverWithRetries(sink, records);

            assertThat(outcomes.get(earlier.size()))
                    .as("outcome of the rejected record")
                    .isInstanceOf(Outcome.Refused.class);
            assertThat(outcomes).filteredOn(Outcome.DELIVERED::equals).hasSameSizeAs(expected);
        }
        assertArrivedInOrder(topic, expected);
    }

    @Test
    public void blockedTopicCountsNoAttemptAndDoesNotStopOtherTopics() throws Exception {
        String topic = createTopic();
        List<OutboxRecord> accepted = createRecords(topic, "key", 6);
        List<OutboxRecord> records = new ArrayList<>(accepted);
        records.addFirst(createRecord(getBlockedTopic(), "key0", new byte[] {1}));

        try (OutboxSink sink = createSink()) {
            List<Outcome> outcomes = deliverWithRetries(sink, records);

            assertThat(outcomes.getFirst()).as("outcome on the blocked topic").isInstanceOf(Outcome.Blocked.class);
            assertThat(outcomes.subList(1, outcomes.size())).containsOnly(Outcome.DELIVERED);
        }
        assertArrivedInOrder(topic, accepted);
    }

    @Test
    public void unresponsiveDestinationIsUnavailableAndDeliveryResumesInOrder() throws Exception {
        String topic = createTopic();
        List<OutboxRecord> records = createRecords(topic, "key", 24);
        List<OutboxRecord> duringOutage = records.subList(12, 24);
        try (OutboxSink sink = createSink()) {
            assertThat(deliverWithRetries(sink, records.subList(0, 12))).containsOnly(Outcome.DELIVERED);

            try (var _ = suspendDestination()) {
                assertThat(deliverOnce(sink, duringOutage, OUTAGE_DELIVERY_TIMEOUT))
                        .as("outcomes while the destination does not respond")
                        .hasOnlyElementsOfTypes(Outcome.Unavailable.class, Outcome.Unsent.class)
                        .hasAtLeastOneElementOfType(Outcome.Unavailable.class);
            }

            assertThat(deliverWithRetries(sink, duringOutage)).containsOnly(Outcome.DELIVERED);
        }
        assertArrivedInOrder(topic, records);
    }

    /** Checks that exactly the {@code expected} records arrived, and that each key's first arrivals are in order. */
    private void assertArrivedInOrder(String topic, List<OutboxRecord> expected) throws Exception {
        List<String> arrivedIds =
                readMessages(topic).stream().map(ReceivedMessage::id).distinct().toList();
        assertThat(arrivedIds).as("ids at the destination").containsExactlyInAnyOrderElementsOf(getIds(expected));
        for (OutboxRecord record : expected) {
            List<String> idsOfKey = getIds(
                    expected.stream().filter(other -> hasSameKey(record, other)).toList());
            assertThat(arrivedIds)
                    .as("arrival order of one key")
                    .filteredOn(idsOfKey::contains)
                    .isEqualTo(idsOfKey);
        }
    }

    /** As the relay does, resends the unsent records of each key that has no refused or blocked record. */
    private static List<Outcome> deliverWithRetries(OutboxSink sink, List<OutboxRecord> records)
            throws InterruptedException {
        List<Outcome> results = new ArrayList<>(Collections.nCopies(records.size(), Outcome.UNSENT));
        List<Integer> pendingIndexes =
                IntStream.range(0, records.size()).boxed().toList();
        long deadlineNanos = System.nanoTime() + RETRY_TIMEOUT.toNanos();
        while (!pendingIndexes.isEmpty() && System.nanoTime() - deadlineNanos < 0) {
            List<Outcome> outcomes =
                    deliverOnce(sink, pendingIndexes.stream().map(records::get).toList(), DELIVERY_TIMEOUT);
            Set<Object> heldKeys = new HashSet<>();
            Set<Object> retriedKeys = new HashSet<>();
            List<Integer> retriedIndexes = new ArrayList<>();
            for (int i = 0; i < outcomes.size(); i++) {
                int index = pendingIndexes.get(i);
                Object key = records.get(index).orderingKey();
                if (retriedKeys.contains(key)) {
                    retriedIndexes.add(index);
                } else if (!heldKeys.contains(key)) {
                    results.set(index, outcomes.get(i));
                    switch (outcomes.get(i)) {
                        case Outcome.Delivered _ -> {}
                        case Outcome.Refused _, Outcome.Blocked _ -> heldKeys.add(key);
                        case Outcome.Unsent _, Outcome.Unavailable _ -> {
                            retriedKeys.add(key);
                            retriedIndexes.add(index);
                        }
                    }
                }
            }
            pendingIndexes = retriedIndexes;
            Thread.sleep(pendingIndexes.isEmpty() ? 0 : 100);
        }
        return results;
    }

    /** Allows three times {@code timeout}, which is when another relay would take over. */
    private static List<Outcome> deliverOnce(OutboxSink sink, List<OutboxRecord> records, Duration timeout)
            throws InterruptedException {
        var delivery = new FutureTask<>(() -> sink.deliver(records, timeout));
        Thread.ofPlatform().daemon().name("outbox-sink-contract").start(delivery);
        try {
            List<Outcome> outcomes = delivery.get(timeout.multipliedBy(3).toMillis(), TimeUnit.MILLISECONDS);
            assertThat(outcomes).as("one outcome for each record").hasSameSizeAs(records);
            return outcomes;
        } catch (ExecutionException e) {
            return Collections.nCopies(records.size(), new Outcome.Unavailable(String.valueOf(e.getCause())));
        } catch (TimeoutException e) {
            delivery.cancel(true);
            throw new AssertionError("deliver did not return within three times its timeout of " + timeout, e);
        }
    }

    /** Returns {@code count} records that alternate between three keys. */
    private static List<OutboxRecord> createRecords(String topic, String keyPrefix, int count) {
        return IntStream.range(0, count)
                .mapToObj(index -> createRecord(topic, keyPrefix + index % 3, ("payload " + index).getBytes(UTF_8)))
                .toList();
    }

    private static OutboxRecord createRecord(String topic, @Nullable String key, byte @Nullable [] payload) {
        String id = UUID.randomUUID().toString();
        List<Header> headers = List.of(new Header(Header.ID, id.getBytes(UTF_8)));
        return new OutboxRecord(id, topic, key == null ? null : key.getBytes(UTF_8), payload, headers, null, null);
    }

    private static boolean hasSameKey(OutboxRecord first, OutboxRecord second) {
        return first.orderingKey().equals(second.orderingKey());
    }

    private static List<String> getIds(List<OutboxRecord> records) {
        return records.stream().map(OutboxRecord::id).toList();
    }
}
