package io.outbox.capture.internal.poll;

import static java.util.Objects.requireNonNull;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.change.RowChange;
import io.outbox.capture.internal.poll.PollDialect.RowHash;
import io.outbox.capture.internal.poll.SourceTableReader.Page;
import io.outbox.capture.poll.PollMethod;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.SerializedEvent;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Compares rows with their stored hashes and enqueues the differences, so a row that is read twice is sent once. */
record RowChangeDetector(
        CaptureContext context,
        PolledTable polled,
        SourceTableReader reader,
        RowHashStore hashStore,
        PollCheckpoint checkpoint) {

    /**
     * Enqueues events for the new and changed rows of {@code page}.
     *
     * @param newRowOperation the operation for a row without a stored hash
     * @return the processed rows; fewer than all if their images exceed the byte limit
     */
    Page emitChanges(Page page, Operation newRowOperation) {
        Map<List<String>, byte[]> hashes = hashStore.findHashes(page.rows());
        List<PolledRow> changed = page.rows().stream()
                .filter(row -> hasChanged(row, hashes.get(row.key())))
                .toList();
        List<PolledRow> limited = SourceTableReader.limitByBytes(changed);
        List<SerializedEvent> events = new ArrayList<>();
        List<RowHash> newHashes = new ArrayList<>();
        List<PolledRow> loaded = reader.loadImages(limited);
        for (PolledRow row : loaded) {
            byte[] hash = hashes.get(row.key());
            if (hasChanged(row, hash)) {
                Map<String, @Nullable Object> image = polled.parser.parseRow(requireNonNull(row.image()));
                newHashes.add(RowHashStore.toRowHash(new RowHashStore.Key(row.key(), extractKey(image)), row.hash()));
                events.addAll(createEvents(hash == null ? newRowOperation : Operation.UPDATE, null, image));
                checkpoint.rowCount += hash == null ? 1 : 0;
            }
        }
        checkpoint.fullScan.hasMissingRows |= loaded.size() < limited.size();
        if (!newHashes.isEmpty()) {
            hashStore.upsertHashes(newHashes);
            if (!checkpoint.suppressEvents) {
                context.enqueue(events);
            }
        }
        return limited.size() == changed.size()
                ? page
                : new Page(page.rows().subList(0, page.rows().indexOf(limited.getLast()) + 1), true);
    }

    /** Deletes the stored {@code keys} that are missing from the table. Only polling by hash emits events for them. */
    void deleteMissingKeys(List<RowHashStore.Key> keys) {
        Set<List<String>> existing = reader.findExistingKeys(
                keys.stream().map(RowHashStore.Key::texts).toList());
        List<RowHashStore.Key> missing =
                keys.stream().filter(key -> !existing.contains(key.texts())).toList();
        if (missing.isEmpty()) {
            return;
        }
        hashStore.deleteKeys(missing);
        checkpoint.rowCount -= missing.size();
        if (detectsDeletes() && !checkpoint.suppressEvents) {
            context.enqueue(missing.stream()
                    .flatMap(key -> createEvents(Operation.DELETE, key.row(), null).stream())
                    .toList());
        }
    }

    private boolean hasChanged(PolledRow row, byte @Nullable [] storedHash) {
        return storedHash == null
                || (polled.settings.method() != PollMethod.ID && !Arrays.equals(storedHash, row.hash()));
    }

    private boolean detectsDeletes() {
        return polled.settings.method() == PollMethod.HASH;
    }

    private Map<String, @Nullable Object> extractKey(Map<String, @Nullable Object> image) {
        Map<String, @Nullable Object> key = new LinkedHashMap<>();
        if (detectsDeletes()) {
            polled.table.key().forEach(name -> key.put(name, image.get(name)));
        }
        return key;
    }

    private List<SerializedEvent> createEvents(
            Operation operation,
            @Nullable Map<String, @Nullable Object> before,
            @Nullable Map<String, @Nullable Object> after) {
        return polled.events.createEvents(new RowChange(
                operation, before, after, ThreadLocalRandom.current().nextLong(), getCurrentMicros(), null));
    }

    static long getCurrentMicros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }
}
