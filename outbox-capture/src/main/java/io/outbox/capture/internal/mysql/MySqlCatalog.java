package io.outbox.capture.internal.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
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
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.json.JsonMapper;

public final class MySqlCatalog implements Catalog {
    private static final String TABLES = """
            SELECT table_schema, table_name FROM information_schema.tables
            WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')
              AND table_schema NOT IN ('mysql', 'sys', 'performance_schema', 'information_schema')
            """;

    private static final String COLUMNS = """
            SELECT table_schema, table_name, column_name, data_type, column_type, is_nullable = 'YES', column_default,
                   numeric_scale, numeric_precision, datetime_precision
            FROM information_schema.columns WHERE table_schema = ? AND table_name IN (%s) ORDER BY ordinal_position
            """;

    private static final String KEYS = """
            SELECT table_schema, table_name, column_name FROM information_schema.statistics
            WHERE table_schema = ? AND table_name IN (%s) AND index_name = 'PRIMARY' ORDER BY seq_in_index
            """;

    private final JdbcTemplate jdbc;
    private final InformationSchemaReader informationSchema;
    private final String connector;

    public MySqlCatalog(JdbcTemplate jdbc, String connector) {
        this.jdbc = jdbc;
        this.connector = connector;
        informationSchema = new InformationSchemaReader(jdbc);
    }

    @Override
    public String getConnectorName() {
        return connector;
    }

    @Override
    public String getDatabaseName(TableName table) {
        return table.schema();
    }

    @Override
    public Optional<String> findSchemaName(TableName table) {
        return Optional.empty();
    }

    @Override
    public List<TableName> listTables() {
        return jdbc.query(TABLES, (row, _) -> new TableName(row.getString(1), row.getString(2)));
    }

    @Override
    public Map<TableName, Table> describeTables(Collection<TableName> names) {
        Map<TableName, Table> tables = new HashMap<>();
        Function<TableName, Table> createTable = name -> new Table(name, new ArrayList<>(), new ArrayList<>());
        informationSchema.queryTables(
                COLUMNS,
                names,
                (name, row) ->
                        tables.computeIfAbsent(name, createTable).columns().add(readColumn(row)));
        informationSchema.queryTables(KEYS, tables.keySet(), (name, row) -> {
            Table table = tables.computeIfAbsent(name, createTable);
            // MariaDB adds a hidden column to the key of a system-versioned table.
            table.findColumn(row.getString(3)).ifPresent(column -> table.key().add(column.name()));
        });
        return tables;
    }

    @Override
    public String quote(String identifier) {
        return '`' + identifier.replace("`", "``") + '`';
    }

    @Override
    public String buildRowSql(List<Column> columns, String alias) {
        return buildObjectSql(columns, column -> buildValueSql(column, alias));
    }

    @Override
    public String buildTextSql(Column column) {
        // These sort by their members' numbers.
        return isEnumerated(column) ? qualifyColumn(column) + " + 0" : buildCastSql(column, "t");
    }

    @Override
    public String buildParameterSql(Column column) {
        return switch (column.type()) {
            case INT8, INT16, INT32, INT64 ->
                column.declaration().contains("unsigned") ? "CAST(? AS UNSIGNED)" : "CAST(? AS SIGNED)";
            case DECIMAL -> "CAST(? AS DECIMAL(65, " + column.scale() + "))";
            case BYTES -> "UNHEX(?)";
            case BITS -> "CAST(CONV(?, 2, 10) AS UNSIGNED)";
            default -> isEnumerated(column) ? "CAST(? AS UNSIGNED)" : "?";
        };
    }

    /** Expands the row comparison, which would use no index. */
    @Override
    public Condition buildComparison(List<Column> columns, boolean greater, List<String> values) {
        String first = qualifyColumn(columns.getFirst());
        String parameter = buildParameterSql(columns.getFirst());
        if (columns.size() == 1) {
            return new Condition(first + (greater ? " > " : " <= ") + parameter, values);
        }
        Condition rest = buildComparison(columns.subList(1, columns.size()), greater, values.subList(1, values.size()));
        List<String> arguments = new ArrayList<>(List.of(values.getFirst(), values.getFirst()));
        arguments.addAll(rest.arguments());
        return new Condition(
                "(%s %s %s OR %1$s = %3$s AND %s)".formatted(first, greater ? ">" : "<", parameter, rest.sql()),
                arguments);
    }

    @Override
    public <T> T withFixedFormats(Supplier<T> work) {
        jdbc.execute("SET @outbox_time_zone = @@time_zone, time_zone = '+00:00'");
        try {
            return work.get();
        } finally {
            jdbc.execute("SET time_zone = @outbox_time_zone");
        }
    }

    /** JSON_OBJECT would sort the columns on MySQL, and treat some strings as JSON on MariaDB. */
    static String buildObjectSql(List<Column> columns, Function<Column, String> value) {
        return columns.stream()
                .map(column -> buildMemberPrefix(column) + ", " + value.apply(column))
                .collect(joining(", ',', ", "CONCAT('{', ", ", '}')"));
    }

    /** The start of the column's member in a JSON object. */
    static String buildMemberPrefix(Column column) {
        return quoteLiteral(toJsonString(column.name()) + ":");
    }

    /** The column as a JSON string, or the word null. */
    String buildValueSql(Column column, String alias) {
        String text = buildCastSql(column, alias);
        // MySQL 8.0 types a quoted LONGTEXT as VARCHAR(4), and truncates it in a subquery. IFNULL restores the column's
        // width.
        String nullSql = column.typeName().equals("longtext") ? "IFNULL(" + text + ", 'null')" : "'null'";
        return "IF(%s.%s IS NULL, %s, JSON_QUOTE(%s))".formatted(alias, quote(column.name()), nullSql, text);
    }

    static String toJsonString(String text) {
        return JsonMapper.shared().writeValueAsString(text);
    }

    /** Returns a literal that is independent of the SQL mode and the connection's character set. */
    static String quoteLiteral(String text) {
        return text.matches("[ -~&&[^\\\\']]*")
                ? "'" + text + "'"
                : "_utf8mb4 X'" + HexFormat.of().formatHex(text.getBytes(UTF_8)) + "'";
    }

    private String buildCastSql(Column column, String alias) {
        String value = alias + "." + quote(column.name());
        String expression = switch (column.type()) {
            case BYTES -> "HEX(" + value + ")";
            case BITS -> "LPAD(BIN(" + value + "), " + column.scale() + ", '0')";
            // A FLOAT is otherwise printed with only six digits.
            case FLOAT32 -> value + " + 0e0";
            // In the session's time zone, one hour per year is ambiguous.
            case ZONED_TIMESTAMP ->
                "IF(UNIX_TIMESTAMP(%s) > 0, CAST(TIMESTAMP'1970-01-01 00:00:00.000000'".formatted(value)
                        + " + INTERVAL UNIX_TIMESTAMP(%s) * 1000000 MICROSECOND AS CHAR), '0000-00-00')"
                                .formatted(value);
            default -> value;
        };
        return "CAST(" + expression + " AS CHAR CHARACTER SET utf8mb4)";
    }

    private static boolean isEnumerated(Column column) {
        return Set.of("enum", "set").contains(column.typeName());
    }

    private static Column readColumn(ResultSet row) throws SQLException {
        String typeName = row.getString(4);
        String declaration = row.getString(5);
        ColumnType type = toColumnType(typeName, declaration.contains("unsigned"));
        int scale = switch (type) {
            case DECIMAL -> row.getInt(8);
            case BITS -> row.getInt(9);
            case TIMESTAMP, ZONED_TIMESTAMP -> row.getInt(10);
            // Debezium gives every time in microseconds.
            case TIME -> 6;
            default -> -1;
        };
        String name = row.getString(3);
        return new Column(name, type, false, typeName, declaration, scale, row.getBoolean(6), row.getString(7), null);
    }

    private static ColumnType toColumnType(String name, boolean unsigned) {
        return switch (name) {
            case "tinyint" -> unsigned ? ColumnType.INT16 : ColumnType.INT8;
            case "smallint" -> unsigned ? ColumnType.INT32 : ColumnType.INT16;
            case "mediumint", "year" -> ColumnType.INT32;
            case "int" -> unsigned ? ColumnType.INT64 : ColumnType.INT32;
            case "bigint" -> ColumnType.INT64;
            case "float" -> ColumnType.FLOAT32;
            case "double" -> ColumnType.FLOAT64;
            case "decimal" -> ColumnType.DECIMAL;
            case "bit" -> ColumnType.BITS;
            case "json" -> ColumnType.JSON_TEXT;
            case "date" -> ColumnType.DATE;
            case "time" -> ColumnType.TIME;
            case "datetime" -> ColumnType.TIMESTAMP;
            case "timestamp" -> ColumnType.ZONED_TIMESTAMP;
            default ->
                name.matches(".*(binary|blob|point|linestring|polygon)|geom.*|vector")
                        ? ColumnType.BYTES
                        : ColumnType.TEXT;
        };
    }
}
