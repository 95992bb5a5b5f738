package io.outbox.capture.internal.poll;

import io.outbox.OutboxException;
import io.outbox.capture.internal.catalog.ColumnFilter;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.source.CaptureStateStore;
import io.outbox.capture.internal.source.CaptureStateStore.Entry;
import io.outbox.capture.poll.PollMethod;
import io.outbox.capture.poll.PollSettings;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.SqlExceptions;
import io.outbox.jdbc.spi.TransactionRunner;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.util.function.SingletonSupplier;

/** Polls one source. Each step locks its {@code outbox_capture} row, and commits a checkpoint with its events. */
final class TablePoller {

    private static final Logger log = LoggerFactory.getLogger(TablePoller.class);
    private static final Duration NETWORK_TIMEOUT = Duration.ofMinutes(1);

    private final CaptureContext context;
    private final CaptureStateStore stateStore;
    private final PollSettings settings;
    private final ColumnFilter sharedFilter;
    private final RowHashStore hashStore;
    private final @Nullable TransactionRunner sourceTransactions;
    private final SingletonSupplier<SourceDatabase> database;
    private @Nullable TableName table;
    private @Nullable String loggedProblem;

    TablePoller(
            CaptureContext context,
            SourceDatabase outboxDatabase,
            Function<TransactionRunner, SourceDatabase> databaseDetector,
            PollSettings settings,
            ColumnFilter sharedFilter) {
        this.context = context;
        this.settings = settings;
        this.sharedFilter = sharedFilter;
        stateStore = new CaptureStateStore(context, PollingCaptureSource.KIND);
        hashStore = new RowHashStore(context, outboxDatabase.dialect(), settings.name());
        TransactionRunner other = settings.dataSource() == null ? null : new TransactionRunner(settings.dataSource());
        sourceTransactions = other;
        database = SingletonSupplier.of(() -> other == null ? outboxDatabase : databaseDetector.apply(other));
    }

    /** Returns the current and stored qualified column names, and the stored exclusions, which have matched before. */
    List<String> listColumnNames() {
        PollCheckpoint checkpoint = PollCheckpoint.fromJson(readEntry().progress());
        List<String> names =
                new ArrayList<>(checkpoint.columnFilter == null ? List.of() : checkpoint.columnFilter.excluded());
        Consumer<Table> addNames =
                source -> source.columnNames().forEach(name -> names.add(source.qualifyColumnName(name)));
        Optional.ofNullable(checkpoint.table).ifPresent(addNames);
        try {
            addNames.accept(executeInSourceTransaction(() -> context.transactions()
                    .execute(() ->
                            PolledTable.findTable(settings, database.obtain().catalog()))));
        } catch (CannotCreateTransactionException | DataAccessException e) {
            if (needsInitialScan()) {
                throw new OutboxException(describeFailure(e), e);
            }
        }
        return names;
    }

    private Entry readEntry() {
        return context.transactions()
                .execute(() -> stateStore.findEntry(settings.name()))
                .orElse(new Entry(settings.name(), null, null));
    }

    void startPolling() {
        Entry stored = readEntry();
        try {
            executeInSourceTransaction(() -> context.transactions()
                    .execute(() -> describeTable(stored.settings(), PollCheckpoint.fromJson(stored.progress()))));
            stateStore.insertIfAbsent(List.of(new Entry(settings.name(), null, null)));
            // Changes after start-up must be sent, so store the cursor, and without a snapshot the hashes, now.
            while (needsInitialScan()) {
                runStep(stateStore::lockEntry);
            }
        } catch (CannotCreateTransactionException | DataAccessException e) {
            if (needsInitialScan()) {
                throw new OutboxException(describeFailure(e), e);
            }
            // An outage of the source must not keep the application from starting.
            reportProblem(describeFailure(e));
        }
    }

    /** Returns whether to call it again without a delay. A failure is reported, and the next call retries. */
    boolean pollOnce() {
        try {
            boolean hasMore = runStep(stateStore::tryLockEntry);
            if (loggedProblem != null) {
                log.info("Polling of source {} has recovered", settings.name());
                loggedProblem = null;
            }
            return hasMore;
        } catch (RuntimeException e) {
            log.debug("Polling {} failed", settings.name(), e);
            if (!Thread.currentThread().isInterrupted()) {
                reportProblem(describeFailure(e));
            }
            return false;
        }
    }

    private boolean runStep(Function<String, Optional<Entry>> lock) {
        boolean hasMore = executeInSourceTransaction(() -> context.transactions()
                .execute(() -> lock.apply(settings.name()).map(this::pollBatch).orElse(false)));
        if (hasMore && settings.method() == PollMethod.FLAG && sourceTransactions != null) {
            updateCheckpoint(checkpoint -> checkpoint.inDoubtMicros = 0);
        }
        return hasMore;
    }

    private boolean pollBatch(Entry entry) {
        SourceDatabase source = database.obtain();
        if (table == null) {
            table = PolledTable.findTable(settings, source.catalog()).name();
        }
        // Takes a metadata lock, so that no ALTER TABLE separates the definition from the rows.
        source.jdbc().queryForList("SELECT 1 FROM " + source.catalog().quote(table) + " LIMIT 0");
        PollCheckpoint checkpoint = PollCheckpoint.fromJson(entry.progress());
        PolledTable polled = describeTable(entry.settings(), checkpoint);
        boolean hasMore = source.catalog().withFixedFormats(() -> {
            if (settings.method() == PollMethod.FLAG) {
                long micros =
                        checkpoint.inDoubtMicros == 0 ? RowChangeDetector.getCurrentMicros() : checkpoint.inDoubtMicros;
                boolean sent = new FlagPollStrategy(source, polled).runStep(context, micros);
                checkpoint.inDoubtMicros = sent && sourceTransactions != null ? micros : 0;
                checkpoint.initialScanComplete = true;
                return sent;
            }
            IncrementalPollStrategy scan = new IncrementalPollStrategy(new RowChangeDetector(
                    context, polled, new SourceTableReader(source, polled), hashStore, checkpoint));
            if (entry.settings() == null) {
                scan.initializeCheckpoint();
            }
            return scan.runStep();
        });
        checkpoint.problem = null;
        Entry next = new Entry(settings.name(), polled.describeIdentity(), checkpoint.toJson());
        if (!next.equals(entry)) {
            stateStore.saveEntry(next);
        }
        return hasMore;
    }

    /** Runs at every step, so that the next event contains a new column. */
    private PolledTable describeTable(@Nullable String storedIdentity, PollCheckpoint checkpoint) {
        PolledTable polled = new PolledTable(settings, database.obtain().catalog(), sharedFilter, checkpoint);
        if (storedIdentity != null && !storedIdentity.equals(polled.describeIdentity())) {
            throw new OutboxException("The source " + settings.name() + " has been polling " + storedIdentity
                    + ", but would now poll " + polled.describeIdentity()
                    + ". Give it a new name, or remove its capture, to reset its checkpoint.");
        }
        return polled;
    }

    /** The source's transaction commits last, so no row is marked as done before its event is committed. */
    private <T> T executeInSourceTransaction(Supplier<T> work) {
        if (sourceTransactions == null) {
            return work.get();
        }
        SourceDatabase source = database.obtain();
        return sourceTransactions.withNetworkTimeout(() -> NETWORK_TIMEOUT).execute(() -> {
            source.jdbc().execute("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
            return work.get();
        });
    }

    private boolean needsInitialScan() {
        Entry entry = readEntry();
        return entry.settings() == null || PollCheckpoint.fromJson(entry.progress()).suppressEvents;
    }

    private String describeFailure(RuntimeException failure) {
        return failure instanceof OutboxException
                ? String.valueOf(failure.getMessage())
                : "Cannot poll " + settings.table() + " for the source " + settings.name() + ". "
                        + SqlExceptions.getFirstLine(failure);
    }

    private void reportProblem(String problem) {
        if (!problem.equals(loggedProblem)) {
            log.error("{}", problem);
            loggedProblem = problem;
        }
        updateCheckpoint(checkpoint -> checkpoint.problem = problem);
    }

    private void updateCheckpoint(Consumer<PollCheckpoint> update) {
        context.transactions()
                .run(() -> stateStore.tryLockEntry(settings.name()).ifPresent(entry -> {
                    PollCheckpoint checkpoint = PollCheckpoint.fromJson(entry.progress());
                    update.accept(checkpoint);
                    stateStore.saveEntry(new Entry(entry.name(), entry.settings(), checkpoint.toJson()));
                }));
    }
}
