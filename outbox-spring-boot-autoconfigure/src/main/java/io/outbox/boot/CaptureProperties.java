package io.outbox.boot;

import io.outbox.capture.trigger.TriggerSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings under {@code outbox.capture}. They are also bound without outbox-capture, so they use only its
 * compile-time constants.
 *
 * @param tables The tables whose changes become events, each as schema.table. Spell them as in the catalog, without
 *     quotes; * matches any characters.
 * @param excludeTables Tables that a pattern must not match.
 * @param excludeColumns Columns whose values are neither stored nor sent, each as schema.table.column or a pattern.
 * @param includeColumns If set, the only columns that are stored and sent besides primary keys, each as
 *     schema.table.column or a pattern.
 * @param operations Which of insert, update, delete and truncate become events. By default, all.
 * @param truncates Whether TRUNCATE on PostgreSQL becomes a delete of each row, or one event.
 * @param topicPrefix The prefix of each topic's name, before the schema and the table.
 * @param decimals How exact numbers are written, as in Debezium's decimal.handling.mode.
 * @param tombstones Whether a delete is followed by a record with its key and no value.
 * @param snapshot Whether a newly captured table's rows are sent too.
 * @param snapshotChunkSize Maximum number of rows that a snapshot locks at once.
 * @param install Whether triggers are created and updated. If not, start-up fails with the SQL that is missing.
 * @param installTimeout How long start-up tries to lock a table for its triggers.
 * @param checkInterval Delay between checks for new tables, altered ones and stale triggers.
 * @param poll The tables and views that are polled, each under a name of its own.
 */
public record CaptureProperties(
        @DefaultValue List<String> tables,
        @DefaultValue List<String> excludeTables,
        @DefaultValue List<String> excludeColumns,
        @DefaultValue List<String> includeColumns,
        @DefaultValue Set<Operation> operations,
        @DefaultValue(TriggerSettings.DEFAULT_TRUNCATES) Truncates truncates,
        @DefaultValue(TriggerSettings.DEFAULT_TOPIC_PREFIX) String topicPrefix,
        @DefaultValue(TriggerSettings.DEFAULT_DECIMALS) Decimals decimals,

        @DefaultValue("" + TriggerSettings.DEFAULT_TOMBSTONES)
        boolean tombstones,

        @DefaultValue("" + TriggerSettings.DEFAULT_SNAPSHOT) boolean snapshot,

        @DefaultValue("" + TriggerSettings.DEFAULT_SNAPSHOT_CHUNK_SIZE)
        int snapshotChunkSize,

        @DefaultValue("" + TriggerSettings.DEFAULT_INSTALL) boolean install,

        @DefaultValue(TriggerSettings.DEFAULT_INSTALL_TIMEOUT_MINUTES + "m")
        Duration installTimeout,

        @DefaultValue(TriggerSettings.DEFAULT_CHECK_INTERVAL_SECONDS + "s")
        Duration checkInterval,

        @DefaultValue Map<String, PollProperties> poll) {

    public enum Operation {
        INSERT,
        UPDATE,
        DELETE,
        TRUNCATE
    }

    public enum Truncates {
        DELETES,
        EVENT
    }

    public enum Decimals {
        STRING,
        DOUBLE,
        PRECISE
    }
}
