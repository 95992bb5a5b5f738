package io.outbox.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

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
import java.util.function.Consumer;
import java.util.function.Function;

/** A sink that stores the delivered records. {@link #outcomeFunction} determines each record's outcome. */
public final class RecordingSink implements OutboxSink {

    public final List<OutboxRecord> deliveredRecords = Collections.synchronizedList(new ArrayList<>());
    public volatile Function<OutboxRecord, Outcome> outcomeFunction = record -> Outcome.DELIVERED;
    public volatile Consumer<List<OutboxRecord>> beforeDelivery = records -> {};

    public static String decodeUtf8(byte[] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    @Override
    public List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) {
        beforeDelivery.accept(records);
        Set<Object> failedKeys = new HashSet<>();
        List<Outcome> outcomes = new ArrayList<>();
        for (OutboxRecord record : records) {
            Outcome outcome =
                    failedKeys.contains(record.orderingKey()) ? Outcome.UNSENT : outcomeFunction.apply(record);
            if (outcome instanceof Outcome.Delivered) {
                deliveredRecords.add(record);
            } else {
                failedKeys.add(record.orderingKey());
            }
            outcomes.add(outcome);
        }
        return outcomes;
    }

    @Override
    public SizeLimit sizeLimit() {
        return new SizeLimit(1 << 20, "outbox.kafka.max.request.size");
    }

    /** Returns {@code Outcome.Refused} for payloads that start with "bad". */
    public void rejectBadPayloads() {
        outcomeFunction = record ->
                decodeUtf8(record.payload()).startsWith("bad") ? new Outcome.Refused("it is bad") : Outcome.DELIVERED;
    }

    public void acceptAllRecords() {
        outcomeFunction = record -> Outcome.DELIVERED;
    }

    public List<String> getPayloads() {
        return List.copyOf(deliveredRecords).stream()
                .map(record -> decodeUtf8(record.payload()))
                .toList();
    }

    public List<String> getPayloads(String key) {
        return List.copyOf(deliveredRecords).stream()
                .filter(record -> key.equals(decodeUtf8(record.key())))
                .map(record -> decodeUtf8(record.payload()))
                .toList();
    }
}
