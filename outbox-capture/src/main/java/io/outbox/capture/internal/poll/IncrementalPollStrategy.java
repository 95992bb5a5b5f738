package io.outbox.capture.internal.poll;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.poll.PollCheckpoint.FullScanState;
import io.outbox.capture.internal.poll.PollCheckpoint.RescanCursor;
import io.outbox.capture.internal.poll.SourceTableReader.Page;
import io.outbox.capture.poll.PollMethod;
import io.outbox.capture.poll.PollSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Polls by id, timestamp, version or hash.
 *
 * <p>The cursor reads the rows above the greatest value so far. It misses a row that commits late with a lower value,
 * and that delay is unbounded. So two rescans read the same range again after fixed delays, and a full scan reads the
 * whole table. The full scan alone is complete; the cursor, the rescans and clocks affect only latency.
 */
final class IncrementalPollStrategy {

    private static final List<Duration> RESCAN_DELAYS = List.of(Duration.ofSeconds(1), Duration.ofSeconds(30));

    /** With a cursor column, full scans use at most 5% of the elapsed time. */
    private static final int FULL_SCAN_DELAY_FACTOR = 19;

    private final RowChangeDetector detector;
    private final SourceTableReader reader;
    private final PollSettings settings;
    private final PollCheckpoint checkpoint;

    IncrementalPollStrategy(RowChangeDetector detector) {
        this.detector = detector;
        reader = detector.reader();
        settings = detector.polled().settings;
        checkpoint = detector.checkpoint();
    }

    /** Starts the cursor after the existing rows, which the first full scan reads. */
    void initializeCheckpoint() {
        checkpoint.suppressEvents = !settings.snapshot();
        if (hasCursorColumn()) {
            checkpoint.cursor = reader.readMaxPosition(reader.getColumnOrder());
            checkpoint.rescans = new ArrayList<>();
            for (Duration delay : RESCAN_DELAYS) {
                RescanCursor rescan = new RescanCursor();
                rescan.lagMillis = delay.toMillis();
                rescan.position = checkpoint.cursor;
                rescan.target = checkpoint.cursor;
                checkpoint.rescans.add(rescan);
            }
        }
    }

    /** Returns whether more rows can be read without a delay. */
    boolean runStep() {
        boolean hasMore = false;
        if (hasCursorColumn() && !checkpoint.suppressEvents) {
            hasMore = readNewRows();
            for (RescanCursor rescan : checkpoint.rescans) {
                hasMore |= rescanRange(rescan);
            }
        }
        return continueFullScan(checkpoint.fullScan) || hasMore;
    }

    private boolean readNewRows() {
        Page processed = detector.emitChanges(
                reader.readPage(reader.getColumnOrder(), checkpoint.cursor, List.of(), true), Operation.INSERT);
        if (!processed.rows().isEmpty()) {
            checkpoint.cursor = processed.rows().getLast().position();
        }
        return processed.hasMore();
    }

    private boolean rescanRange(RescanCursor rescan) {
        if (!rescan.position.equals(rescan.target) && hasElapsed(rescan.lagMillis, rescan.waitStartMillis)) {
            Page processed = detector.emitChanges(
                    reader.readPage(reader.getColumnOrder(), rescan.position, rescan.target, false), Operation.INSERT);
            if (processed.hasMore()) {
                rescan.position = processed.rows().getLast().position();
                return true;
            }
            rescan.position = rescan.target;
        }
        if (rescan.position.equals(rescan.target) && !rescan.target.equals(checkpoint.cursor)) {
            rescan.target = checkpoint.cursor;
            rescan.waitStartMillis = System.currentTimeMillis();
        }
        return false;
    }

    private boolean continueFullScan(FullScanState fullScan) {
        if (fullScan.position.isEmpty()
                && !fullScan.scanningStoredKeys
                && checkpoint.initialScanComplete
                && !hasElapsed(getFullScanDelay(fullScan), fullScan.waitStartMillis)) {
            return false;
        }
        long start = System.currentTimeMillis();
        boolean hasMore = fullScan.scanningStoredKeys ? scanStoredKeys(fullScan) : readRows(fullScan);
        fullScan.elapsedMillis += Math.max(0, System.currentTimeMillis() - start);
        if (!hasMore) {
            checkpoint.fullScan = new FullScanState();
            checkpoint.fullScan.waitStartMillis = System.currentTimeMillis();
            checkpoint.fullScan.previousDurationMillis = fullScan.elapsedMillis;
            checkpoint.initialScanComplete = true;
            checkpoint.suppressEvents = false;
        }
        return hasMore;
    }

    private boolean readRows(FullScanState fullScan) {
        if (fullScan.position.isEmpty()) {
            reader.checkNoNullKeys();
        }
        Page processed = detector.emitChanges(
                reader.readPage(reader.getKeyOrder(), fullScan.position, List.of(), !checkpoint.initialScanComplete),
                checkpoint.initialScanComplete ? Operation.INSERT : Operation.READ);
        fullScan.rowCount += processed.rows().size();
        fullScan.position = processed.hasMore() ? processed.rows().getLast().position() : List.of();
        // Every scanned row has a stored hash, so equal counts prove that no row was deleted.
        fullScan.scanningStoredKeys =
                !processed.hasMore() && (fullScan.hasMissingRows || fullScan.rowCount != checkpoint.rowCount);
        return processed.hasMore() || fullScan.scanningStoredKeys;
    }

    private boolean scanStoredKeys(FullScanState fullScan) {
        List<RowHashStore.Key> keys = detector.hashStore().listKeysAfter(fullScan.position, settings.batchSize());
        detector.deleteMissingKeys(keys);
        if (keys.size() < settings.batchSize()) {
            return false;
        }
        fullScan.position = keys.getLast().texts();
        return true;
    }

    private long getFullScanDelay(FullScanState fullScan) {
        return settings.sweepInterval() != null
                ? settings.sweepInterval().toMillis()
                : Math.max(
                        settings.interval().toMillis(),
                        fullScan.previousDurationMillis * (hasCursorColumn() ? FULL_SCAN_DELAY_FACTOR : 1));
    }

    /** Uses the absolute difference, because a future time from another instance's clock must not stop polling. */
    private boolean hasElapsed(long millis, long startMillis) {
        return Math.abs(System.currentTimeMillis() - startMillis) >= millis;
    }

    private boolean hasCursorColumn() {
        return settings.method() != PollMethod.HASH;
    }
}
