package io.outbox.capture.internal.trigger;

import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.trigger.CaptureCheckpoint.Phase;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.SqlExceptions;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;

/** Reads the tables that are in a snapshot, round-robin by chunk. Each chunk commits with its checkpoint. */
final class SnapshotRunner {

    private static final Logger log = LoggerFactory.getLogger(SnapshotRunner.class);

    /** A snapshot pauses while the queue has a backlog, so that new changes never wait behind a whole table. */
    private static final String FIND_BACKLOG =
            "SELECT 1 FROM io_outbox.outbox_event WHERE subscription IN (-2, -1, 0) ORDER BY subscription, lane, position LIMIT 1 OFFSET 20000";

    private final CaptureContext context;
    private final Catalog catalog;
    private final TriggerDialect dialect;
    private final TableStateRepository repository;
    private final int chunkSize;
    private final Queue<String> scheduledTables = new ConcurrentLinkedQueue<>();

    SnapshotRunner(
            CaptureContext context,
            Catalog catalog,
            TriggerDialect dialect,
            TableStateRepository repository,
            int chunkSize) {
        this.context = context;
        this.catalog = catalog;
        this.dialect = dialect;
        this.repository = repository;
        this.chunkSize = chunkSize;
    }

    void scheduleTable(String name) {
        if (!scheduledTables.contains(name)) {
            scheduledTables.add(name);
        }
    }

    /** Reads up to 100 rows synchronously, so that a small table is complete before its first change. */
    void readFirstChunk(String name) {
        readChunk(name, Math.min(chunkSize, 100));
    }

    /** Returns whether to call it again without a delay. */
    boolean readNextChunk() {
        if (scheduledTables.isEmpty() || context.transactions().execute(this::hasBacklog)) {
            return false;
        }
        String name = scheduledTables.poll();
        try {
            return name != null && readChunk(name, chunkSize);
        } catch (DataAccessException e) {
            log.warn(
                    "Snapshot of table {} failed; the next check resumes it. Cause: {}",
                    name,
                    SqlExceptions.getFirstLine(e));
            return false;
        }
    }

    private boolean hasBacklog() {
        return !context.transactions()
                .jdbc()
                .queryForList(context.qualifySchema(FIND_BACKLOG))
                .isEmpty();
    }

    private boolean readChunk(String name, int size) {
        AtomicBoolean advanced = new AtomicBoolean();
        try {
            boolean incomplete = runReader(name, advanced, reader -> reader.readChunk(size));
            if (incomplete && !advanced.get()) {
                incomplete = runReader(name, advanced, SnapshotChunkReader::readLockedRow);
            }
            // If another instance holds the state's lock and then stops, the next check schedules the table here.
            if (incomplete) {
                scheduleTable(name);
            }
        } catch (DataAccessException e) {
            if (!dialect.isConflict(e)) {
                throw e;
            }
            scheduleTable(name);
        }
        return advanced.get();
    }

    /** Returns whether this instance has locked the state, and the snapshot is incomplete. */
    private boolean runReader(
            String name, AtomicBoolean advanced, Function<SnapshotChunkReader, CaptureCheckpoint> step) {
        UnaryOperator<TableState> update = state -> {
            if (!state.isInPhase(Phase.SNAPSHOT)) {
                return state;
            }
            Table table = catalog.describeTable(state.name()).orElse(null);
            if (table == null) {
                return state.withPhase(Phase.INSTALLING);
            }
            if (table.key().isEmpty()) {
                context.extendNetworkTimeout();
            }
            TableState current = state.applyTable(table);
            TriggerSpec spec = current.definition().toSpec(table);
            var reader = new SnapshotChunkReader(
                    context.transactions().jdbc(), catalog, dialect, spec, current.checkpoint());
            CaptureCheckpoint next = dialect.withLockTimeout(
                    TriggerInstaller.LOCK_TIMEOUT, () -> catalog.withFixedFormats(() -> step.apply(reader)));
            advanced.set(!next.equals(current.checkpoint()));
            if (next.phase() == Phase.STREAMING && current.checkpoint().rowCount() > 0) {
                log.info("Completed the snapshot of table {}", name);
            }
            return current.withCheckpoint(next);
        };
        return repository
                .tryUpdateState(name, update)
                .filter(state -> state.isInPhase(Phase.SNAPSHOT))
                .isPresent();
    }
}
