package io.outbox.capture.internal.mysql;

import static io.outbox.capture.internal.mysql.MySqlCatalog.quoteLiteral;
import static java.util.stream.Collectors.joining;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.trigger.TriggerDialect;
import io.outbox.capture.internal.trigger.TriggerRecordCodec;
import io.outbox.capture.internal.trigger.TriggerSpec;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.DatabaseType;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.StatementCallback;

/** A trigger runs with its definer's privileges, so writers need none on outbox_event. */
public final class MySqlTriggerDialect implements TriggerDialect {

    /** Created in this order, so that no row has its insert recorded and its delete missed. */
    private static final List<Operation> OPERATIONS = List.of(Operation.DELETE, Operation.UPDATE, Operation.INSERT);

    /** A trigger keeps the SQL mode of its creation. In the empty mode, an oversized string becomes null. */
    private static final String CLEAR_SQL_MODE = "SET @outbox_sql_mode = @@sql_mode, sql_mode = ''";

    private static final String RESTORE_SQL_MODE = "SET sql_mode = @outbox_sql_mode";

    /** Lock wait timeout, deadlock, trigger already exists, and referenced trigger missing (MySQL, MariaDB). */
    private static final Set<Integer> CONFLICTS = Set.of(1205, 1213, 1359, 3011, 4031);

    private final JdbcTemplate jdbc;
    private final MySqlCatalog catalog;
    private final String shareLock;
    private final InnoDbTruncateDetector innoDb;
    private final String insert;

    public MySqlTriggerDialect(CaptureContext context, MySqlCatalog catalog) {
        boolean mariaDb = context.databaseType() == DatabaseType.MARIADB;
        this.jdbc = context.transactions().jdbc();
        this.catalog = catalog;
        shareLock = mariaDb ? "LOCK IN SHARE MODE" : "FOR SHARE";
        innoDb = new InnoDbTruncateDetector(jdbc, mariaDb ? "innodb_sys_tables" : "innodb_tables");
        insert = context.qualifySchema("INSERT INTO io_outbox.outbox_event (subscription, id, topic, `key`, payload) ");
    }

    @Override
    public Map<TableName, RequiredTriggers> getRequiredTriggers(Collection<TriggerSpec> specs) {
        Map<TableName, List<String>> limitations = new CaptureLimitationDetector(jdbc, innoDb).detectLimitations(specs);
        Map<TableName, RequiredTriggers> required = new HashMap<>();
        for (TriggerSpec spec : specs) {
            List<Trigger> triggers = OPERATIONS.stream()
                    .filter(spec.operations()::contains)
                    .map(operation -> buildTrigger(spec, operation))
                    .toList();
            List<String> tableLimitations = limitations.getOrDefault(spec.tableName(), List.of());
            required.put(spec.tableName(), new RequiredTriggers(triggers, tableLimitations));
        }
        return required;
    }

    private Trigger buildTrigger(TriggerSpec spec, Operation operation) {
        TableName table = spec.tableName();
        String key = quoteLiteral(table.toString());
        if (spec.orderColumn() != null) {
            String row = operation == Operation.DELETE ? "OLD" : "NEW";
            key = "COALESCE(CAST(%s.%s AS BINARY), CAST(%s AS BINARY))"
                    .formatted(row, catalog.quote(spec.orderColumn()), key);
        }
        String statements = new TriggerBodyBuilder(catalog, spec).buildStatements(operation) + insert + "VALUES ("
                + buildValuesSql(spec, key, operation.code(), "images") + ");\n";
        return new Trigger(table, operation.code(), statements, "", (eventPrefix, name) -> {
            String body = new TriggerReplacement(jdbc, catalog).wrapStatements(statements, table, eventPrefix);
            return List.of("CREATE TRIGGER " + catalog.quote(new TableName(table.schema(), name)) + " AFTER "
                    + operation + " ON " + catalog.quote(table) + " FOR EACH ROW " + body);
        });
    }

    private static String buildValuesSql(TriggerSpec spec, String key, String operation, String images) {
        String topic = quoteLiteral(spec.tableName().toTopicName());
        String prefix = quoteLiteral(TriggerRecordCodec.buildPrefix(spec.tableName(), operation));
        String micros = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))";
        return "%s, UUID_SHORT(), %s, %s, CONCAT(%s, %s, ',null,', %s, ']')"
                .formatted(spec.stageId(), topic, key, prefix, micros, images);
    }

    @Override
    public List<InstalledTrigger> listInstalledTriggers(String prefix) {
        return jdbc.query(
                "SELECT event_object_schema, event_object_table, trigger_name FROM information_schema.triggers"
                        + " WHERE trigger_name LIKE ? ORDER BY action_order DESC",
                (row, _) -> new InstalledTrigger(
                        new TableName(row.getString(1), row.getString(2)), row.getString(3), true, ""),
                prefix + "%");
    }

    /** A renamed table keeps its triggers, whose names must be released first. */
    @Override
    public List<String> buildReplacement(List<String> creations, List<InstalledTrigger> obsolete, TableName table) {
        List<String> statements = new ArrayList<>(creations);
        for (InstalledTrigger trigger : obsolete) {
            String name = catalog.quote(new TableName(trigger.table().schema(), trigger.name()));
            statements.add(trigger.table().equals(table) ? statements.size() : 0, "DROP TRIGGER IF EXISTS " + name);
        }
        return statements;
    }

    @Override
    public String formatScript(List<String> statements) {
        return "SET NAMES utf8mb4;\n" + CLEAR_SQL_MODE + ";\nDELIMITER $$\n"
                + statements.stream().collect(joining(" $$\n", "", " $$\n")) + "DELIMITER ;\n" + RESTORE_SQL_MODE + ";";
    }

    @Override
    public void executeStatements(List<String> statements) {
        jdbc.execute((StatementCallback<Boolean>) statement -> {
            statement.setEscapeProcessing(false);
            for (String sql : statements) {
                statement.execute(sql);
            }
            return true;
        });
    }

    /** Timeouts are in whole seconds here. */
    @Override
    public <T> T withLockTimeout(Duration timeout, Supplier<T> work) {
        jdbc.execute(CLEAR_SQL_MODE
                + (", @outbox_table_wait = @@lock_wait_timeout, @outbox_row_wait = @@innodb_lock_wait_timeout,"
                                + " lock_wait_timeout = %s, innodb_lock_wait_timeout = %1$s")
                        .formatted(Math.max(1, timeout.toSeconds())));
        try {
            return work.get();
        } finally {
            jdbc.execute(RESTORE_SQL_MODE
                    + ", lock_wait_timeout = @outbox_table_wait, innodb_lock_wait_timeout = @outbox_row_wait");
        }
    }

    @Override
    public boolean isConflict(SQLException failure) {
        return CONFLICTS.contains(failure.getErrorCode());
    }

    @Override
    public String getShareLockClause() {
        return shareLock;
    }

    @Override
    public String buildTableReference(TableName table) {
        return catalog.quote(table);
    }

    @Override
    public int recordRows(TriggerSpec spec, Catalog.Condition fromClause) {
        String row = catalog.buildRowSql(spec.columns(), "t");
        List<Column> largeColumns = spec.columns().stream()
                .filter(column -> column.typeName().matches("(medium|long)(text|blob)|json"))
                .toList();
        if (!largeColumns.isEmpty()) {
            String limited = "IF(LENGTH(%s) < @@max_allowed_packet DIV " + 3 * largeColumns.size() + ", %1$s, %s)";
            String trimmed = MySqlCatalog.buildObjectSql(spec.columns(), column -> {
                String value = catalog.buildValueSql(column, "t");
                return largeColumns.contains(column) ? limited.formatted(value, TriggerBodyBuilder.UNAVAILABLE) : value;
            });
            row = "IF(LENGTH(%s) <= @@max_allowed_packet DIV 3, %1$s, %s)".formatted(row, trimmed);
        }
        String key = quoteLiteral(spec.tableName().toString());
        String values = buildValuesSql(spec, key, Operation.READ.code(), "'null,', " + row);
        return fromClause.update(jdbc, insert + "SELECT " + values + " ");
    }

    @Override
    public boolean hasUnrecordedValues(TableName table, List<Column> added) {
        String condition = added.stream()
                .map(column -> (column.defaultValue() == null ? "%s IS NOT NULL" : "NOT (%s <=> DEFAULT(%1$s))")
                        .formatted(catalog.quote(column.name())))
                .collect(joining(" OR "));
        try {
            return !jdbc.queryForList("SELECT 1 FROM " + catalog.quote(table) + " WHERE " + condition + " LIMIT 1")
                    .isEmpty();
        } catch (DataAccessException _) {
            // DEFAULT() fails for a default that is an expression.
            return true;
        }
    }

    @Override
    public Map<TableName, TableFingerprint> readFingerprints(Collection<TableName> tables) {
        return innoDb.readFingerprints(tables);
    }

    @Override
    public void recordTruncate(TriggerSpec spec) {
        String key = quoteLiteral(spec.tableName().toString());
        for (String code : List.of(TriggerRecordCodec.FENCE, Operation.TRUNCATE.code(), TriggerRecordCodec.FENCE)) {
            jdbc.update(insert + "VALUES (" + buildValuesSql(spec, key, code, "'null,null'") + ")");
        }
    }
}
