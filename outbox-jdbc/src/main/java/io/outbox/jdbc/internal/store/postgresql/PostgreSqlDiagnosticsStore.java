package io.outbox.jdbc.internal.store.postgresql;

import io.outbox.jdbc.internal.store.JdbcDiagnosticsStore;
import io.outbox.jdbc.internal.store.SqlExecutor;
import io.outbox.jdbc.spi.OutboxDiagnostics.OpenTransaction;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

final class PostgreSqlDiagnosticsStore extends JdbcDiagnosticsStore {

    /** Uses object ids, because even a name lookup requires a privilege on the schema. */
    private static final String MISSING_GRANTS = """
            SELECT format('GRANT USAGE ON SCHEMA %s TO %I;', n.oid::regnamespace, current_user)
            FROM pg_namespace n WHERE n.oid = to_regnamespace('io_outbox') AND NOT has_schema_privilege(n.oid, 'USAGE')
            UNION ALL
            SELECT format('GRANT %s ON %s TO %I;', privileges, string_agg(name, ', ' ORDER BY name), current_user)
            FROM (SELECT format('%s.%I', c.relnamespace::regnamespace, c.relname), string_agg(r.name, ', ' ORDER BY r.number)
                  FROM pg_class c, unnest(CASE c.relkind WHEN 'S' THEN '{SELECT,USAGE}'::text[]
                                          ELSE '{SELECT,INSERT,UPDATE,DELETE}' END) WITH ORDINALITY r (name, number)
                  WHERE c.relnamespace = to_regnamespace('io_outbox') AND starts_with(c.relname, 'outbox_')
                    AND (c.relkind = 'r' AND c.relname <> 'outbox_migration' OR c.relname = 'outbox_position')
                    AND NOT CASE c.relkind WHEN 'S' THEN has_sequence_privilege(c.oid, r.name)
                            ELSE has_table_privilege(c.oid, r.name) END
                  GROUP BY 1) missing (name, privileges)
            GROUP BY privileges
            """;

    private static final String MISSING_MIGRATION_GRANT = """
            SELECT format('GRANT CREATE ON %s TO %I;',
                          coalesce('SCHEMA ' || n::text, format('DATABASE %I', current_database())), current_user)
            FROM to_regnamespace('io_outbox') n
            WHERE NOT coalesce(has_schema_privilege(n, 'CREATE'), has_database_privilege(current_database(), 'CREATE'))
            """;

    private static final String MISSING_MONITORING_GRANT = """
            SELECT format('GRANT pg_read_all_stats TO %I;', current_user)
            WHERE EXISTS (SELECT FROM pg_stat_activity
                          WHERE datname = current_database() AND usename IS NOT NULL AND query = '<insufficient privilege>'
                            AND (backend_xmin IS NOT NULL OR backend_xid IS NOT NULL))
            """;

    /** A snapshot delays vacuum in its own database, and a transaction id in all of them. */
    private static final String TRANSACTIONS = """
            SELECT description, (extract(epoch FROM statement_timestamp() - start) * 1000)::bigint, termination
            FROM (SELECT format('The transaction of session %s (%s)', pid,
                                concat_ws(', ', usename, nullif(application_name, ''), host(client_addr), state)),
                         xact_start, format('SELECT pg_terminate_backend(%s);', pid)
                  FROM pg_stat_activity
                  WHERE pid <> pg_backend_pid() AND backend_type = 'client backend'
                    AND (backend_xid IS NOT NULL OR backend_xmin IS NOT NULL AND datname = current_database())
                  UNION ALL
                  SELECT format('The prepared transaction %L in %s', gid, database), prepared, format('ROLLBACK PREPARED %L;', gid)
                  FROM pg_prepared_xacts) t (description, start, termination)
            WHERE start <= statement_timestamp() - ? * interval '1 ms'
            ORDER BY start
            """;

    PostgreSqlDiagnosticsStore(SqlExecutor sql) {
        super(sql);
    }

    @Override
    public List<String> findMissingGrants() {
        return queryStatements(MISSING_GRANTS);
    }

    @Override
    public Optional<String> findMissingMigrationGrant() {
        return queryStatements(MISSING_MIGRATION_GRANT).stream().findFirst();
    }

    @Override
    public Optional<String> findMissingMonitoringGrant() {
        return queryStatements(MISSING_MONITORING_GRANT).stream().findFirst();
    }

    @Override
    public List<OpenTransaction> findTransactionsOlderThan(Duration age) {
        return sql.query(
                TRANSACTIONS,
                row -> new OpenTransaction(row.getString(1), Duration.ofMillis(row.getLong(2)), row.getString(3)),
                age.toMillis());
    }

    private List<String> queryStatements(String query) {
        return sql.query(query, row -> row.getString(1));
    }
}
