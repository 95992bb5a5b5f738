package io.outbox.boot;

import io.outbox.capture.poll.PollSettings;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * One source below {@code outbox.capture.poll}.
 *
 * @param table The table or view, as schema.table.
 * @param method How changes are found.
 * @param column The id, timestamp, version or flag.
 * @param key Columns that are unique together and never null. By default the primary key, or else the id.
 * @param excludeColumns Columns that are never read.
 * @param pending The flag's value in rows to send.
 * @param done The flag's value after sending.
 * @param snapshot Whether existing rows are sent. By default, outbox.capture.snapshot.
 * @param interval Delay after a poll that has found no further rows.
 * @param sweepInterval Delay between full scans. By default proportional to the duration of the last one.
 * @param batchSize Maximum number of rows per query.
 * @param topicPrefix By default, outbox.capture.topic-prefix.
 * @param url The JDBC URL of the table's database, if that is not the outbox's.
 * @param username Credential for that database.
 * @param password Credential for that database.
 */
public record PollProperties(
        @Nullable String table,
        @Nullable Method method,
        @Nullable String column,
        @DefaultValue List<String> key,
        @DefaultValue List<String> excludeColumns,
        @Nullable String pending,
        @Nullable String done,
        @Nullable Boolean snapshot,

        @DefaultValue(PollSettings.DEFAULT_INTERVAL_SECONDS + "s")
        Duration interval,

        @Nullable Duration sweepInterval,
        @DefaultValue("" + PollSettings.DEFAULT_BATCH_SIZE) int batchSize,
        @Nullable String topicPrefix,
        @Nullable String url,
        @Nullable String username,
        @Nullable String password) {

    public enum Method {
        ID,
        TIMESTAMP,
        VERSION,
        FLAG,
        HASH
    }

    @Override
    public String toString() {
        return "PollProperties[table=" + table + ", method=" + method + "]";
    }
}
