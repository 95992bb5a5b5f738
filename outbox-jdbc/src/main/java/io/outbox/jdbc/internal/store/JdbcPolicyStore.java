package io.outbox.jdbc.internal.store;

import java.time.Duration;
import java.util.Optional;

/** The settings that are stored in {@code outbox_info}. */
public record JdbcPolicyStore(SqlExecutor sql) {

    /** Returns empty until the first start of an instance on schema version 2. */
    public Optional<StoredPolicy> readPolicy() {
        return sql
                .query(
                        "SELECT retention_ms, inbox_retention_ms, takeover_time_ms FROM io_outbox.outbox_info WHERE retention_ms IS NOT NULL",
                        row -> new StoredPolicy(row.getLong(1), row.getLong(2), row.getLong(3)))
                .stream()
                .findFirst();
    }

    /** Requires {@link JdbcAdminStore#lockOutbox}. */
    public void savePolicy(StoredPolicy policy) {
        sql.update(
                "UPDATE io_outbox.outbox_info SET retention_ms = ?, inbox_retention_ms = ?, takeover_time_ms = ? WHERE singleton = true",
                policy.retentionMillis(),
                policy.inboxRetentionMillis(),
                policy.takeoverTimeMillis());
    }

    public Optional<Duration> findOldestInboxAge() {
        return findAge("min(processed_at)", "outbox_inbox");
    }

    public Optional<Duration> findNewestHistoryAge() {
        return findAge("max(processed_at)", "outbox_history");
    }

    private Optional<Duration> findAge(String aggregate, String table) {
        String query = "SELECT %s FROM (SELECT %s AS moment FROM io_outbox.%s) t WHERE t.moment IS NOT NULL"
                .formatted(sql.dialect.getAgeMicrosSql("t.moment"), aggregate, table);
        return sql.query(query, row -> SqlExecutor.readAge(row, 1)).stream().findFirst();
    }

    /** {@code retentionMillis} is 0 for no history, and negative for no limit */
    public record StoredPolicy(long retentionMillis, long inboxRetentionMillis, long takeoverTimeMillis) {}
}
