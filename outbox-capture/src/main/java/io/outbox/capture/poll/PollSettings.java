package io.outbox.capture.poll;

import io.outbox.capture.change.DecimalHandlingMode;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.jdbc.spi.RangeValidator;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.util.Assert;

/**
 * One polled table or view. Names are spelled as in the catalog, without quotes.
 *
 * @param name the name under which its progress is stored
 * @param table {@code schema.table}
 * @param column the id, timestamp, version or flag column
 * @param key columns that are unique together and never null; by default the primary key, or else the id column
 * @param excludeColumns columns that are never read
 * @param pending the flag value of rows to send; not needed for a boolean or timestamp column
 * @param done the flag value that is set after sending
 * @param snapshot whether existing rows are sent. If not, the first start blocks until their hashes are stored
 * @param interval the delay after a poll that has found no further rows
 * @param sweepInterval the delay between full scans; by default proportional to the duration of the last one
 * @param batchSize the maximum number of rows per query
 * @param dataSource the table's database, if it is not the outbox's. Only {@link PollMethod#FLAG} writes to it
 */
public record PollSettings(
        String name,
        String table,
        PollMethod method,
        @Nullable String column,
        List<String> key,
        List<String> excludeColumns,
        @Nullable String pending,
        @Nullable String done,
        boolean snapshot,
        Duration interval,
        @Nullable Duration sweepInterval,
        int batchSize,
        String topicPrefix,
        DecimalHandlingMode decimals,
        boolean tombstones,
        @Nullable DataSource dataSource) {

    public static final int DEFAULT_INTERVAL_SECONDS = 1;
    public static final int DEFAULT_BATCH_SIZE = 5000;

    public PollSettings {
        table = table.strip();
        column = column == null || column.isBlank() ? null : column.strip();
        key = key.stream().map(String::strip).toList();
        excludeColumns = excludeColumns.stream().map(String::strip).toList();
        String prefix = "outbox.capture.poll." + name;
        Assert.isTrue(name.matches("[\\w-]{1,100}"), prefix + " needs a name of 1 to 100 of a-z, A-Z, 0-9, _ and -.");
        Assert.isTrue(
                (column == null) == (method == PollMethod.HASH),
                prefix + ".column is required by every method but hash, which allows none.");
        Assert.isTrue(
                method == PollMethod.FLAG || (pending == null && done == null),
                prefix + ".method must be flag if pending or done is set.");
        Assert.isTrue(topicPrefix.matches("[\\w.-]+"), prefix + ".topic-prefix allows only a-z, A-Z, 0-9, ., _ and -.");
        RangeValidator.validate(prefix + ".batch-size", batchSize, 1, 20_000);
        RangeValidator.validate(prefix + ".interval", interval, Duration.ofMillis(10), Duration.ofDays(7));
        if (sweepInterval != null) {
            RangeValidator.validate(prefix + ".sweep-interval", sweepInterval, Duration.ZERO, Duration.ofDays(365));
        }
    }

    public static Builder builder(String name, String table, PollMethod method) {
        return new Builder(name, table, method);
    }

    /** Omits {@code dataSource}, whose text can contain a password. */
    @Override
    public String toString() {
        return "PollSettings[name=" + name + ", table=" + table + ", method=" + method + "]";
    }

    /** Each method sets the record component of the same name. */
    public static final class Builder {

        private final String name;
        private final String table;
        private final PollMethod method;
        private @Nullable String column;
        private List<String> key = List.of();
        private List<String> excludeColumns = List.of();
        private @Nullable String pending;
        private @Nullable String done;
        private boolean snapshot = TriggerSettings.DEFAULTS.snapshot();
        private Duration interval = Duration.ofSeconds(DEFAULT_INTERVAL_SECONDS);
        private @Nullable Duration sweepInterval;
        private int batchSize = DEFAULT_BATCH_SIZE;
        private String topicPrefix = TriggerSettings.DEFAULTS.topicPrefix();
        private DecimalHandlingMode decimals = TriggerSettings.DEFAULTS.decimals();
        private boolean tombstones = TriggerSettings.DEFAULTS.tombstones();
        private @Nullable DataSource dataSource;

        private Builder(String name, String table, PollMethod method) {
            this.name = name;
            this.table = table;
            this.method = method;
        }

        /** Sets {@code pending} and {@code done}. */
        public Builder flagValues(@Nullable String pendingValue, @Nullable String doneValue) {
            pending = pendingValue;
            done = doneValue;
            return this;
        }

        public Builder column(@Nullable String value) {
            column = value;
            return this;
        }

        public Builder key(List<String> value) {
            key = value;
            return this;
        }

        public Builder excludeColumns(List<String> value) {
            excludeColumns = value;
            return this;
        }

        public Builder snapshot(boolean value) {
            snapshot = value;
            return this;
        }

        public Builder interval(Duration value) {
            interval = value;
            return this;
        }

        public Builder sweepInterval(@Nullable Duration value) {
            sweepInterval = value;
            return this;
        }

        public Builder batchSize(int value) {
            batchSize = value;
            return this;
        }

        public Builder topicPrefix(String value) {
            topicPrefix = value;
            return this;
        }

        public Builder decimals(DecimalHandlingMode value) {
            decimals = value;
            return this;
        }

        public Builder tombstones(boolean value) {
            tombstones = value;
            return this;
        }

        public Builder dataSource(@Nullable DataSource value) {
            dataSource = value;
            return this;
        }

        public PollSettings build() {
            return new PollSettings(
                    name,
                    table,
                    method,
                    column,
                    key,
                    excludeColumns,
                    pending,
                    done,
                    snapshot,
                    interval,
                    sweepInterval,
                    batchSize,
                    topicPrefix,
                    decimals,
                    tombstones,
                    dataSource);
        }
    }
}
