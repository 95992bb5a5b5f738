package io.outbox.capture.internal.catalog;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowMapper;

/** Reads the table metadata of one database, which need not be the outbox's, and builds SQL expressions for it. */
public interface Catalog {
    /** Debezium's name for the connector of this kind of database. */
    String getConnectorName();

    String getDatabaseName(TableName table);

    /** Returns a change event's {@code source.schema}; empty if the database has no schemas. */
    Optional<String> findSchemaName(TableName table);

    /** Returns the non-system tables, without views and partitions. */
    List<TableName> listTables();

    /** Maps each partition in {@code names} to its root table. */
    default Map<TableName, TableName> findPartitionRoots(Collection<TableName> names) {
        return Map.of();
    }

    /** Returns the definitions of the tables and views in {@code names} that exist. */
    Map<TableName, Table> describeTables(Collection<TableName> names);

    default Optional<Table> describeTable(TableName name) {
        return Optional.ofNullable(describeTables(List.of(name)).get(name));
    }

    String quote(String identifier);

    default String quote(TableName table) {
        return quote(table.schema()) + "." + quote(table.name());
    }

    /** Returns {@code t.column}. The queries that use these expressions give their table the alias {@code t}. */
    default String qualifyColumn(Column column) {
        return "t." + quote(column.name());
    }

    /** Returns an expression for the row image: the text of a JSON object with {@code columns} of {@code alias}. */
    String buildRowSql(List<Column> columns, String alias);

    /** Returns an expression for {@code t.column} as text, which {@link #buildParameterSql} parses losslessly. */
    String buildTextSql(Column column);

    /** Returns an expression with one text parameter, which compares with {@code column} in its sort order. */
    String buildParameterSql(Column column);

    /** Returns the condition {@code (t.columns) > (values)}, or {@code <=} if {@code greater} is false. */
    Condition buildComparison(List<Column> columns, boolean greater, List<String> values);

    /** Returns the condition {@code lowerBound < (t.columns) <= upperBound}. An empty bound is unlimited. */
    default Condition buildRange(List<Column> columns, List<String> lowerBound, List<String> upperBound) {
        Condition range = new Condition(qualifyColumn(columns.getFirst()) + " IS NOT NULL", List.of());
        range = lowerBound.isEmpty() ? range : range.and(buildComparison(columns, true, lowerBound));
        return upperBound.isEmpty() ? range : range.and(buildComparison(columns, false, upperBound));
    }

    /** Runs {@code work}, in the caller's transaction, with the session settings that these expressions require. */
    <T> T withFixedFormats(Supplier<T> work);

    record Condition(String sql, List<String> arguments) {

        Condition and(Condition other) {
            List<String> combined = new ArrayList<>(arguments);
            combined.addAll(other.arguments);
            return new Condition(sql + " AND " + other.sql, combined);
        }

        /** Runs the query {@code prefix + sql + suffix}. */
        public <T> List<T> query(JdbcTemplate jdbc, String prefix, String suffix, RowMapper<T> mapper) {
            return jdbc.query(prefix + sql + suffix, mapper, arguments.toArray());
        }

        public int update(JdbcTemplate jdbc, String prefix) {
            return jdbc.update(prefix + sql, arguments.toArray());
        }
    }
}
