package io.outbox.capture.trigger;

import io.outbox.capture.change.DecimalHandlingMode;
import io.outbox.capture.change.Operation;
import io.outbox.jdbc.spi.RangeValidator;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/**
 * Which tables are captured by triggers, and how. Names are spelled as in the catalog, without quotes; {@code *}
 * matches any characters.
 *
 * @param tables patterns of {@code schema.table}
 * @param excludeColumns patterns of {@code schema.table.column}, whose values are neither stored nor sent
 * @param includeColumns if not empty, every column outside these patterns and the primary key is excluded. Both lists
 *     also apply to polled tables
 * @param snapshot whether the existing rows of a newly captured table are sent
 * @param snapshotChunkSize the maximum number of rows that a snapshot locks at once
 * @param install if {@code false}, no trigger is created, and start-up fails with the missing SQL
 * @param installTimeout how long start-up retries to lock a table
 * @param checkInterval the delay between checks for new tables, altered tables and stale triggers
 */
public record TriggerSettings(
        List<String> tables,
        List<String> excludeTables,
        List<String> excludeColumns,
        List<String> includeColumns,
        Set<Operation> operations,
        TruncateHandlingMode truncates,
        String topicPrefix,
        DecimalHandlingMode decimals,
        boolean tombstones,
        boolean snapshot,
        int snapshotChunkSize,
        boolean install,
        Duration installTimeout,
        Duration checkInterval) {

    public static final String DEFAULT_TRUNCATES = "deletes";
    public static final String DEFAULT_TOPIC_PREFIX = "cdc";
    public static final String DEFAULT_DECIMALS = "string";
    public static final boolean DEFAULT_TOMBSTONES = true;
    public static final boolean DEFAULT_SNAPSHOT = true;
    public static final int DEFAULT_SNAPSHOT_CHUNK_SIZE = 5000;
    public static final boolean DEFAULT_INSTALL = true;
    public static final int DEFAULT_INSTALL_TIMEOUT_MINUTES = 1;
    public static final int DEFAULT_CHECK_INTERVAL_SECONDS = 5;
    public static final TriggerSettings DEFAULTS = of();

    public TriggerSettings {
        tables = normalizeNames(tables);
        excludeTables = normalizeNames(excludeTables);
        excludeColumns = normalizeNames(excludeColumns);
        includeColumns = normalizeNames(includeColumns);
        operations = Set.copyOf(operations);
        if (operations.isEmpty() || operations.contains(Operation.READ)) {
            throw new IllegalArgumentException(
                    "outbox.capture.operations must contain one or more of insert, update, delete and truncate only.");
        }
        if (!topicPrefix.matches("[a-zA-Z0-9._-]+")) {
            throw new IllegalArgumentException("outbox.capture.topic-prefix is \"" + topicPrefix
                    + "\", but may contain only a-z, A-Z, 0-9, \".\", \"_\" and \"-\".");
        }
        RangeValidator.validate("outbox.capture.snapshot-chunk-size", snapshotChunkSize, 1, 100_000);
        RangeValidator.validate("outbox.capture.install-timeout", installTimeout, Duration.ZERO, Duration.ofDays(1));
        RangeValidator.validate(
                "outbox.capture.check-interval", checkInterval, Duration.ofMillis(10), Duration.ofDays(1));
    }

    /** Returns the default settings for {@code tables}. */
    public static TriggerSettings of(String... tables) {
        return builder(tables).build();
    }

    public static Builder builder(String... tables) {
        return new Builder(List.of(tables));
    }

    private static List<String> normalizeNames(List<String> names) {
        return names.stream().map(String::strip).filter(name -> !name.isEmpty()).toList();
    }

    /** Each method sets the record component of the same name. */
    public static final class Builder {

        private final List<String> tables;
        private List<String> excludeTables = List.of();
        private List<String> excludeColumns = List.of();
        private List<String> includeColumns = List.of();
        private Set<Operation> operations = EnumSet.complementOf(EnumSet.of(Operation.READ));
        private TruncateHandlingMode truncates =
                TruncateHandlingMode.valueOf(DEFAULT_TRUNCATES.toUpperCase(Locale.ROOT));
        private String topicPrefix = DEFAULT_TOPIC_PREFIX;
        private DecimalHandlingMode decimals = DecimalHandlingMode.valueOf(DEFAULT_DECIMALS.toUpperCase(Locale.ROOT));
        private boolean tombstones = DEFAULT_TOMBSTONES;
        private boolean snapshot = DEFAULT_SNAPSHOT;
        private int snapshotChunkSize = DEFAULT_SNAPSHOT_CHUNK_SIZE;
        private boolean install = DEFAULT_INSTALL;
        private Duration installTimeout = Duration.ofMinutes(DEFAULT_INSTALL_TIMEOUT_MINUTES);
        private Duration checkInterval = Duration.ofSeconds(DEFAULT_CHECK_INTERVAL_SECONDS);

        private Builder(List<String> tables) {
            this.tables = tables;
        }

        public Builder excludeTables(List<String> value) {
            excludeTables = value;
            return this;
        }

        public Builder excludeColumns(List<String> value) {
            excludeColumns = value;
            return this;
        }

        public Builder includeColumns(List<String> value) {
            includeColumns = value;
            return this;
        }

        public Builder operations(Set<Operation> value) {
            operations = value;
            return this;
        }

        public Builder truncates(TruncateHandlingMode value) {
            truncates = value;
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

        public Builder snapshot(boolean value) {
            snapshot = value;
            return this;
        }

        public Builder snapshotChunkSize(int value) {
            snapshotChunkSize = value;
            return this;
        }

        public Builder install(boolean value) {
            install = value;
            return this;
        }

        public Builder installTimeout(Duration value) {
            installTimeout = value;
            return this;
        }

        public Builder checkInterval(Duration value) {
            checkInterval = value;
            return this;
        }

        public TriggerSettings build() {
            return new TriggerSettings(
                    tables,
                    excludeTables,
                    excludeColumns,
                    includeColumns,
                    operations,
                    truncates,
                    topicPrefix,
                    decimals,
                    tombstones,
                    snapshot,
                    snapshotChunkSize,
                    install,
                    installTimeout,
                    checkInterval);
        }
    }
}
