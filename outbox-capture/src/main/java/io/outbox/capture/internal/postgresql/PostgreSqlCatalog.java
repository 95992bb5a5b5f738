package io.outbox.capture.internal.postgresql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.catalog.ColumnType;
import io.outbox.capture.internal.catalog.Table;
import io.outbox.capture.internal.catalog.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.Condition;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;
import org.springframework.util.function.SingletonSupplier;

public final class PostgreSqlCatalog implements Catalog {
    /** The tables that the two parameters from {@link #toArguments} name, as c in the schema n. */
    static final String NAMED_TABLES = """
            unnest(?::text[], ?::text[]) named (schema, name)
            JOIN pg_namespace n ON n.nspname = named.schema::name
            JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = named.name::name
            """;

    private static final String TABLES = """
            SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
            """;

    private static final String ROOTS = """
            SELECT n.nspname, c.relname, rn.nspname, r.relname FROM %s
            JOIN pg_class r ON r.oid = pg_partition_root(c.oid) JOIN pg_namespace rn ON rn.oid = r.relnamespace
            WHERE c.relispartition
            """.formatted(NAMED_TABLES);

    /** Resolves domains and arrays to their base element type. */
    private static final String COLUMNS = """
            SELECT n.nspname, c.relname, a.attname, t.name, t.modifier, t.is_array, NOT a.attnotnull, a.attgenerated = 'v',
                   format_type(a.atttypid, a.atttypmod),
                   CASE WHEN a.atthasdef THEN (SELECT pg_get_expr(d.adbin, d.adrelid) FROM pg_attrdef d
                                               WHERE d.adrelid = c.oid AND d.adnum = a.attnum) END,
                   ARRAY(SELECT k.attname::text
                         FROM pg_index i, unnest(i.indkey::int2[]) WITH ORDINALITY u (number, ordinal), pg_attribute k
                         WHERE i.indrelid = c.oid AND i.indisprimary AND u.ordinal <= i.indnkeyatts
                           AND k.attrelid = c.oid AND k.attnum = u.number AND a.attnum = first.number
                         ORDER BY u.ordinal),
                   c.oid, a.attnum
            FROM %s,
                 LATERAL (SELECT min(attnum) FROM pg_attribute
                          WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) first (number),
                 pg_attribute a,
                 LATERAL (
                     WITH RECURSIVE down (oid, modifier, is_array, depth) AS (
                         SELECT a.atttypid, a.atttypmod, false, 0
                         UNION ALL
                         SELECT CASE WHEN p.typtype = 'd' THEN p.typbasetype ELSE p.typelem END,
                                greatest(down.modifier, p.typtypmod), down.is_array OR p.typtype <> 'd', down.depth + 1
                         FROM down JOIN pg_type p ON p.oid = down.oid
                         WHERE p.typtype = 'd' OR p.typcategory = 'A')
                     SELECT (SELECT typname FROM pg_type WHERE oid = down.oid) AS name, modifier, is_array
                     FROM down ORDER BY depth DESC LIMIT 1) t
            WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
            ORDER BY c.oid, a.attnum
            """.formatted(NAMED_TABLES);

    /** The same as in the function outbox_image. */
    private static final String FIXED_FORMATS = """
            SELECT set_config('TimeZone', 'UTC', true), set_config('DateStyle', 'ISO', true),
                   set_config('IntervalStyle', 'postgres', true), set_config('extra_float_digits', '1', true),
                   set_config('bytea_output', 'hex', true)
            """;

    private final JdbcTemplate jdbc;
    private final SingletonSupplier<String> database;

    public PostgreSqlCatalog(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
        database = SingletonSupplier.of(
                () -> requireNonNull(jdbc.queryForObject("SELECT current_database()", String.class)));
    }

    @Override
    public String getConnectorName() {
        return "postgresql";
    }

    @Override
    public String getDatabaseName(TableName table) {
        return database.obtain();
    }

    @Override
    public Optional<String> findSchemaName(TableName table) {
        return Optional.of(table.schema());
    }

    @Override
    public List<TableName> listTables() {
        return jdbc.query(TABLES, (row, _) -> readTableName(row, 1));
    }

    @Override
    public Map<TableName, TableName> findPartitionRoots(Collection<TableName> names) {
        return jdbc
                .query(ROOTS, (row, _) -> Map.entry(readTableName(row, 1), readTableName(row, 3)), toArguments(names))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    @Override
    public Map<TableName, Table> describeTables(Collection<TableName> names) {
        Map<TableName, Table> tables = new HashMap<>();
        // The planner overestimates this query's cost, and would spend a second on JIT compilation.
        jdbc.execute("SELECT set_config('jit', 'off', true)");
        RowCallbackHandler handler = row -> {
            List<String> key = List.of((String[]) row.getArray(11).getArray());
            Table table =
                    tables.computeIfAbsent(readTableName(row, 1), name -> new Table(name, new ArrayList<>(), key));
            table.columns().add(readColumn(row));
        };
        jdbc.query(COLUMNS, handler, toArguments(names));
        return tables;
    }

    @Override
    public String quote(String identifier) {
        return '"' + identifier.replace("\"", "\"\"") + '"';
    }

    @Override
    public String buildRowSql(List<Column> columns, String alias) {
        return columns.stream()
                .map(column -> alias + "." + quote(column.name()))
                .collect(joining(", ", "(SELECT to_json(outbox_row.*)::text FROM (SELECT ", ") outbox_row)"));
    }

    @Override
    public String buildTextSql(Column column) {
        return qualifyColumn(column) + "::text";
    }

    @Override
    public String buildParameterSql(Column column) {
        return "?::text::" + column.declaration();
    }

    @Override
    public Condition buildComparison(List<Column> columns, boolean greater, List<String> values) {
        String row = columns.stream().map(this::qualifyColumn).collect(joining(", ", "(", ")"));
        String parameters = columns.stream().map(this::buildParameterSql).collect(joining(", ", "(", ")"));
        return new Condition(row + (greater ? " > " : " <= ") + parameters, values);
    }

    @Override
    public <T> T withFixedFormats(Supplier<T> work) {
        jdbc.execute(FIXED_FORMATS);
        return work.get();
    }

    static Object[] toArguments(Collection<TableName> names) {
        return new Object[] {
            names.stream().distinct().map(TableName::schema).toArray(String[]::new),
            names.stream().distinct().map(TableName::name).toArray(String[]::new)
        };
    }

    static TableName readTableName(ResultSet row, int columnIndex) throws SQLException {
        return new TableName(row.getString(columnIndex), row.getString(columnIndex + 1));
    }

    private static Column readColumn(ResultSet row) throws SQLException {
        String typeName = row.getString(4);
        int modifier = row.getInt(5);
        ColumnType type = row.getBoolean(8) ? ColumnType.VIRTUAL : toColumnType(typeName);
        int scale = switch (type) {
            // The low 11 bits are the signed scale. A negative scale is reported as 0.
            case DECIMAL -> modifier < 0 ? -1 : Math.max(0, (modifier - 4) << 21 >> 21);
            case MONEY -> 2;
            case TIME, ZONED_TIME, TIMESTAMP, ZONED_TIMESTAMP -> modifier < 0 ? 6 : modifier;
            case BITS -> modifier;
            default -> -1;
        };
        String name = row.getString(3);
        String declaration = row.getString(9);
        boolean array = row.getBoolean(6);
        Column.Id id = new Column.Id(row.getLong(12), row.getInt(13));
        return new Column(name, type, array, typeName, declaration, scale, row.getBoolean(7), row.getString(10), id);
    }

    private static ColumnType toColumnType(String name) {
        return switch (name) {
            case "bool" -> ColumnType.BOOLEAN;
            case "int2" -> ColumnType.INT16;
            case "int4" -> ColumnType.INT32;
            case "int8", "oid" -> ColumnType.INT64;
            case "float4" -> ColumnType.FLOAT32;
            case "float8" -> ColumnType.FLOAT64;
            case "numeric" -> ColumnType.DECIMAL;
            case "money" -> ColumnType.MONEY;
            case "bytea" -> ColumnType.BYTES;
            case "bit", "varbit" -> ColumnType.BITS;
            case "json", "jsonb" -> ColumnType.JSON;
            case "date" -> ColumnType.DATE;
            case "time" -> ColumnType.TIME;
            case "timetz" -> ColumnType.ZONED_TIME;
            case "timestamp" -> ColumnType.TIMESTAMP;
            case "timestamptz" -> ColumnType.ZONED_TIMESTAMP;
            case "interval" -> ColumnType.INTERVAL;
            default -> ColumnType.TEXT;
        };
    }
}
