package io.outbox.capture.internal.postgresql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.catalog.WildcardMatcher;
import io.outbox.capture.internal.trigger.TriggerDialect;
import io.outbox.capture.internal.trigger.TriggerRecordCodec;
import io.outbox.capture.internal.trigger.TriggerSpec;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.Migrations;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.jdbc.core.RowMapper;
import org.springframework.util.DigestUtils;
import tools.jackson.databind.json.JsonMapper;

/**
 * A row's change is recorded by its trigger's WHEN condition, which PostgreSQL evaluates as soon as the row has changed.
 * The body would run only at the end of the statement, when another trigger may have changed that row again, and would
 * put the two changes in the wrong order.
 */
public final class PostgreSqlTriggerDialect implements TriggerDialect {
    private static final String TABLE_LAYOUTS = """
            SELECT n.nspname, c.relname, c.relkind = 'p',
                   EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND condeferrable),
                   ln.nspname, l.relname, l.relkind = 'f'
            FROM %s
            LEFT JOIN LATERAL pg_partition_tree(c.oid) tree ON tree.isleaf
            LEFT JOIN pg_class l ON l.oid = tree.relid LEFT JOIN pg_namespace ln ON ln.oid = l.relnamespace
            """.formatted(PostgreSqlCatalog.NAMED_TABLES);

    /**
     * A partition's copy of a trigger can be disabled separately. ENABLE TRIGGER resets ALWAYS to the default mode, which
     * shows that the trigger was disabled. The revision is the last argument, if there are exclusion rules.
     */
    private static final String INSTALLED = """
            SELECT n.nspname, c.relname, t.tgname, t.enabled,
                   CASE WHEN tgnargs > 5 THEN encode(substring(tgargs FROM length(tgargs) - 32 FOR 32), 'escape') ELSE '' END
            FROM (SELECT tgrelid, tgname, tgparentid, tgnargs, tgargs, bool_and(tgenabled = 'A') OVER (PARTITION BY tgname) AS enabled
                  FROM pg_trigger WHERE starts_with(tgname, ?)) t
            JOIN pg_class c ON c.oid = t.tgrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE t.tgparentid = 0 ORDER BY c.relispartition
            """;

    /** Allocates positions only for the rows that the inner query has locked. */
    private static final String RECORD_ROWS = """
            INSERT INTO io_outbox.outbox_event (subscription, lane, position, id, topic, key, payload)
            SELECT s.stage, s.lane, nextval('io_outbox.outbox_position'), currval('io_outbox.outbox_position'), s.topic, s.key,
                   convert_to(s.head || r.image || ']', 'UTF8')
            FROM (SELECT stage, topic, convert_to(topic, 'UTF8') AS key,
                         io_outbox.outbox_lane_of(convert_to(topic, 'UTF8'), 0) AS lane,
                         concat(head, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint, ',',
                                pg_current_xact_id(), ',null,') AS head
                  FROM (VALUES (?::integer, ?, ?)) v (stage, topic, head) OFFSET 0) s,
            """;

    /** Their JSON does not depend on session settings, so a table with only these types avoids outbox_image. */
    private static final Set<String> SESSION_INDEPENDENT_TYPES =
            Set.of("bool int2 int4 int8 numeric text varchar bpchar uuid json jsonb date time timestamp timestamptz"
                    .split(" ", -1));

    /** lock_not_available and deadlock_detected. */
    private static final Set<String> CONFLICTS = Set.of("55P03", "40P01");

    private final CaptureContext context;
    private final JdbcTemplate jdbc;
    private final Catalog catalog;

    public PostgreSqlTriggerDialect(CaptureContext context, Catalog catalog) {
        this.context = context;
        this.jdbc = context.transactions().jdbc();
        this.catalog = catalog;
    }

    @Override
    public Optional<Migrations> findMigrations() {
        List<String> scripts = List.of("V1__capture.sql");
        return Optional.of(new Migrations(
                "outbox_capture_migration", "io/outbox/capture/postgresql/", scripts, this::readVersion));
    }

    /** Queries pg_proc, because the catalog cache behind to_regproc can be stale after waiting for the migration lock. */
    private int readVersion() {
        String query =
                "SELECT 1 FROM pg_proc WHERE proname = 'outbox_capture_version' AND pronamespace = 'io_outbox'::regnamespace";
        return jdbc.queryForList(context.qualifySchema(query)).isEmpty()
                ? 0
                : requireNonNull(jdbc.queryForObject(
                        context.qualifySchema("SELECT io_outbox.outbox_capture_version()"), Integer.class));
    }

    @Override
    public Map<TableName, RequiredTriggers> getRequiredTriggers(Collection<TriggerSpec> specs) {
        Map<TableName, TriggerSpec> byName = new HashMap<>();
        Map<TableName, RequiredTriggers> requiredByTable = new HashMap<>();
        for (TriggerSpec spec : specs) {
            byName.put(spec.tableName(), spec);
            requiredByTable.put(spec.tableName(), new RequiredTriggers(new ArrayList<>(), new ArrayList<>()));
        }
        jdbc.execute("SELECT set_config('jit', 'off', true)");
        RowCallbackHandler handler = row -> {
            TableName table = PostgreSqlCatalog.readTableName(row, 1);
            TriggerSpec spec = requireNonNull(byName.get(table));
            RequiredTriggers required = requireNonNull(requiredByTable.get(table));
            boolean partitioned = row.getBoolean(3);
            if (required.triggers().isEmpty()) {
                required.triggers().addAll(buildRowTriggers(spec, partitioned, row.getBoolean(4)));
            }
            if (row.getBoolean(7)) {
                required.limitations().add("partition " + PostgreSqlCatalog.readTableName(row, 5) + " is foreign");
            } else if (spec.operations().contains(Operation.TRUNCATE) && (!partitioned || row.getString(5) != null)) {
                // Partitions do not inherit this trigger, and each can be truncated by itself.
                TableName target = partitioned ? PostgreSqlCatalog.readTableName(row, 5) : table;
                String mode = partitioned ? "partition" : spec.truncateAsDeletes() ? "deletes" : "event";
                required.triggers().add(buildTrigger(spec, target, "t", "BEFORE TRUNCATE", _ -> "STATEMENT", mode));
            }
        };
        jdbc.query(TABLE_LAYOUTS, handler, PostgreSqlCatalog.toArguments(byName.keySet()));
        return requiredByTable;
    }

    private List<Trigger> buildRowTriggers(TriggerSpec spec, boolean partitioned, boolean deferrableKey) {
        return Stream.of(Operation.INSERT, Operation.UPDATE, Operation.DELETE)
                .filter(spec.operations()::contains)
                .map(operation -> buildTrigger(
                        spec,
                        spec.tableName(),
                        operation.code(),
                        "AFTER " + operation,
                        rules ->
                                "ROW WHEN (" + buildCondition(spec, rules, operation, partitioned, deferrableKey) + ")",
                        ""))
                .toList();
    }

    private String buildCondition(
            TriggerSpec spec, List<String> rules, Operation operation, boolean partitioned, boolean deferrableKey) {
        String before = operation == Operation.INSERT ? "NULL" : buildImageSql(spec, rules, "OLD");
        String after = operation == Operation.DELETE ? "NULL" : buildImageSql(spec, rules, "NEW");
        String key = spec.orderColumn() == null
                ? "NULL"
                : (operation == Operation.DELETE ? "OLD." : "NEW.") + catalog.quote(spec.orderColumn()) + "::text";
        String topic = quoteLiteral(spec.tableName().toTopicName());
        String prefix = quoteLiteral(TriggerRecordCodec.buildPrefix(spec.tableName(), operation.code()));
        String record = context.qualifySchema("io_outbox.outbox_record")
                + "(%s, %s, %s, %s, %s, %s)".formatted(spec.stageId(), topic, key, prefix, before, after);
        boolean keyMayBeReused = deferrableKey
                && operation != Operation.INSERT
                && spec.operations().contains(Operation.UPDATE);
        String condition = keyMayBeReused ? "NOT " + record : record;
        if (partitioned && operation == Operation.UPDATE) {
            // A row that moves to another partition is a delete and an insert. With foreign keys, PostgreSQL also
            // evaluates the condition for it with tableoid 0.
            condition = "CASE WHEN OLD.tableoid = NEW.tableoid AND NEW.tableoid <> 0 THEN " + condition + " END";
        }
        return condition;
    }

    private String buildImageSql(TriggerSpec spec, List<String> rules, String row) {
        String excluded = quoteLiteral(formatArray(spec.excludedColumns()));
        if (!rules.isEmpty()) {
            String arguments =
                    rules.stream().map(PostgreSqlTriggerDialect::quoteLiteral).collect(joining(", "));
            excluded = context.qualifySchema("io_outbox.outbox_resolve_exclusions") + "(" + excluded + ", " + arguments
                    + ")";
        } else if (spec.excludedColumns().isEmpty()
                && spec.table().columns().stream()
                        .map(Column::typeName)
                        .allMatch(SESSION_INDEPENDENT_TYPES::contains)) {
            return "pg_catalog.row_to_json(" + row + ")";
        }
        return context.qualifySchema("io_outbox.outbox_image") + "(" + row + ", " + excluded + ")";
    }

    /**
     * Returns the arguments with which outbox_resolve_exclusions excludes renamed and new columns before the next check;
     * none if the filter cannot match a column of the table.
     */
    private static List<String> buildExclusionRules(TriggerSpec spec) {
        Table table = spec.table();
        String prefix = table.qualifyColumnName("");
        List<String> excluded = spec.filter().excluded().stream()
                .filter(pattern -> WildcardMatcher.mayMatchPrefix(pattern, prefix))
                .toList();
        List<String> included = new ArrayList<>(spec.filter().included());
        if (excluded.isEmpty() && included.isEmpty()) {
            return List.of();
        }
        if (!included.isEmpty()) {
            table.key().forEach(column -> included.add(prefix + column));
        }
        List<String> numbers = table.filterColumns(spec.excludedColumns()::contains).stream()
                .map(column -> "" + requireNonNull(column.id()).number())
                .toList();
        Column.Id last = requireNonNull(table.columns().getLast().id());
        return List.of(
                "" + last.tableId(),
                formatArray(numbers),
                prefix,
                formatLikePatterns(excluded),
                formatLikePatterns(included),
                "" + last.number());
    }

    /** ALWAYS makes it fire also with {@code session_replication_role = replica}. */
    private Trigger buildTrigger(
            TriggerSpec spec,
            TableName target,
            String event,
            String timing,
            Function<List<String>, String> forEachClause,
            String mode) {
        String table = catalog.quote(target);
        String tableJson =
                JsonMapper.shared().writeValueAsString(spec.tableName().toString());
        String excluded = formatArray(spec.excludedColumns());
        List<String> arguments = new ArrayList<>(
                List.of("" + spec.stageId(), spec.tableName().toTopicName(), tableJson, excluded, mode));
        // The name omits the rules, so that instances of schema version 1 accept the trigger and do not replace it.
        String definition = buildDefinition(timing, table, forEachClause.apply(List.of()), arguments);
        List<String> rules = buildExclusionRules(spec);
        String revision = "";
        if (!rules.isEmpty()) {
            // The last column number is omitted, so that adding a column does not make the trigger stale.
            revision = DigestUtils.md5DigestAsHex(
                    String.join("\n", rules.subList(0, rules.size() - 1)).getBytes(UTF_8));
            arguments.addAll(rules);
            arguments.add(revision);
        }
        String actual = buildDefinition(timing, table, forEachClause.apply(rules), arguments);
        BiFunction<String, String, List<String>> creation = (_, name) -> List.of(
                "CREATE OR REPLACE TRIGGER " + name + " " + actual,
                "ALTER TABLE " + table + " ENABLE ALWAYS TRIGGER " + name);
        return new Trigger(target, event, definition, revision, creation);
    }

    private String buildDefinition(String timing, String table, String forEachClause, List<String> arguments) {
        return timing + " ON " + table + " FOR EACH " + forEachClause + " EXECUTE FUNCTION "
                + context.qualifySchema("io_outbox.outbox_fired")
                + arguments.stream().map(PostgreSqlTriggerDialect::quoteLiteral).collect(joining(", ", "(", ")"));
    }

    private static String formatLikePatterns(List<String> patterns) {
        return formatArray(patterns.stream()
                .map(pattern -> pattern.replaceAll("[\\\\%_]", "\\\\$0").replace('*', '%'))
                .toList());
    }

    private static String formatArray(List<String> elements) {
        return elements.stream()
                .map(element -> '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"')
                .collect(joining(",", "{", "}"));
    }

    static String quoteLiteral(String text) {
        return (text.contains("\\") ? "E'" : "'") + text.replace("\\", "\\\\").replace("'", "''") + "'";
    }

    @Override
    public List<InstalledTrigger> listInstalledTriggers(String prefix) {
        RowMapper<InstalledTrigger> mapper = (row, _) -> new InstalledTrigger(
                PostgreSqlCatalog.readTableName(row, 1), row.getString(3), row.getBoolean(4), row.getString(5));
        return jdbc.query(INSTALLED, mapper, prefix);
    }

    /** Dropping takes the stronger lock, so it comes first. */
    @Override
    public List<String> buildReplacement(List<String> creations, List<InstalledTrigger> obsolete, TableName table) {
        Stream<String> drops = obsolete.stream()
                .map(trigger -> "DROP TRIGGER IF EXISTS " + catalog.quote(trigger.name()) + " ON "
                        + catalog.quote(trigger.table()));
        return Stream.concat(drops, creations.stream()).toList();
    }

    @Override
    public String formatScript(List<String> statements) {
        return statements.stream().collect(joining(";\n", "BEGIN;\n", ";\nCOMMIT;"));
    }

    @Override
    public void executeStatements(List<String> statements) {
        jdbc.execute(String.join(";\n", statements));
    }

    /** With row security off, a policy that would hide rows from a snapshot is an error. */
    @Override
    public <T> T withLockTimeout(Duration timeout, Supplier<T> work) {
        jdbc.execute("SET LOCAL lock_timeout = " + timeout.toMillis()
                + "; SET LOCAL row_security = off; SET LOCAL jit = off");
        return work.get();
    }

    @Override
    public boolean isConflict(SQLException failure) {
        return failure.getSQLState() != null && CONFLICTS.contains(failure.getSQLState());
    }

    @Override
    public String getShareLockClause() {
        return "FOR SHARE";
    }

    @Override
    public String buildTableReference(TableName table) {
        boolean unpartitioned = Boolean.TRUE.equals(jdbc.queryForObject(
                "SELECT relkind = 'r' FROM pg_class WHERE oid = ?::regclass", Boolean.class, catalog.quote(table)));
        return (unpartitioned ? "ONLY " : "") + catalog.quote(table);
    }

    @Override
    public int recordRows(TriggerSpec spec, Catalog.Condition fromClause) {
        TableName table = spec.tableName();
        List<Object> arguments = new ArrayList<>(List.of(
                spec.stageId(), table.toTopicName(), TriggerRecordCodec.buildPrefix(table, Operation.READ.code())));
        arguments.addAll(fromClause.arguments());
        String rows = "SELECT " + catalog.buildRowSql(spec.columns(), "t") + " " + fromClause.sql() + " OFFSET 0";
        return jdbc.update(context.qualifySchema(RECORD_ROWS) + "(" + rows + ") r (image)", arguments.toArray());
    }
}
