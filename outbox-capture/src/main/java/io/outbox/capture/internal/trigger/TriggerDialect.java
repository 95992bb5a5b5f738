package io.outbox.capture.internal.trigger;

import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.jdbc.spi.Migrations;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;

/** The database-specific SQL of capture by triggers. Every method runs in the caller's transaction. */
public interface TriggerDialect {

    /** Returns the scripts that create the functions which triggers call, if there are any. */
    default Optional<Migrations> findMigrations() {
        return Optional.empty();
    }

    Map<TableName, RequiredTriggers> getRequiredTriggers(Collection<TriggerSpec> specs);

    List<InstalledTrigger> listInstalledTriggers(String namePrefix);

    /** Returns statements that create and drop triggers of {@code table} without missing a change in between. */
    List<String> buildReplacement(List<String> creations, List<InstalledTrigger> obsolete, TableName table);

    /** Formats {@code statements} for the database's command-line client. */
    String formatScript(List<String> statements);

    /** Runs statements from {@link #buildReplacement}. No lock remains if one fails. */
    void executeStatements(List<String> statements);

    /** Runs {@code work} with a lock wait timeout of about {@code timeout}. */
    <T> T withLockTimeout(Duration timeout, Supplier<T> work);

    /** Returns whether the cause is a lock timeout, a deadlock, or the same DDL on another instance. */
    boolean isConflict(SQLException failure);

    default boolean isConflict(DataAccessException failure) {
        return failure.getMostSpecificCause() instanceof SQLException cause && isConflict(cause);
    }

    String getShareLockClause();

    /** Returns {@code table} for a FROM clause, without the rows of inheriting tables, which have their own triggers. */
    String buildTableReference(TableName table);

    /** Records as snapshot reads the rows {@code t} of a query, given from its FROM clause on, and returns their count. */
    int recordRows(TriggerSpec spec, Catalog.Condition fromClause);

    /** Returns whether the new {@code columns} may have values that stale triggers did not record. */
    default boolean hasUnrecordedValues(TableName table, List<Column> columns) {
        return false;
    }

    /** Returns a fingerprint for each of {@code tables} on which TRUNCATE fires no trigger. */
    default Map<TableName, TableFingerprint> readFingerprints(Collection<TableName> tables) {
        return Map.of();
    }

    /** Records a TRUNCATE that was detected by {@link #readFingerprints}. */
    default void recordTruncate(TriggerSpec spec) {
        throw new UnsupportedOperationException("A trigger records TRUNCATE on this database");
    }

    /** A table's triggers, and the reasons why some of its changes would fire none. */
    record RequiredTriggers(List<Trigger> triggers, List<String> limitations) {}

    /**
     * A trigger that must exist.
     *
     * @param event the one-letter code of the operation that fires it
     * @param definition the text from which its name is derived. Instances that disagree on it replace each other's triggers
     * @param revision identifies the details that are not in {@code definition}; a change replaces it under the same name
     * @param creation returns the DDL, given the name prefix that it shares with its predecessors, and its name
     */
    record Trigger(
            TableName table,
            String event,
            String definition,
            String revision,
            BiFunction<String, String, List<String>> creation) {}

    record InstalledTrigger(TableName table, String name, boolean enabled, String revision) {}

    /** TRUNCATE changes only {@code id}; a rebuild changes both components. */
    record TableFingerprint(String id, String definition) {}
}
