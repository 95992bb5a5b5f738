package io.outbox.capture.internal.mysql;

import io.outbox.capture.internal.catalog.TableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;

/** Queries {@code information_schema} one schema at a time, because MariaDB would otherwise open every table. */
record InformationSchemaReader(JdbcTemplate jdbc) {

    /** The query takes a schema and a list of names, and selects the schema and the name first. */
    void queryTables(String query, Collection<TableName> tables, RowHandler handler) {
        Set<TableName> requested = Set.copyOf(tables);
        RowCallbackHandler filter = row -> {
            TableName name = new TableName(row.getString(1), row.getString(2));
            // The query may have ignored case.
            if (requested.contains(name)) {
                handler.handleRow(name, row);
            }
        };
        requested.stream().collect(Collectors.groupingBy(TableName::schema)).forEach((schema, names) -> {
            String sql = query.formatted(String.join(", ", Collections.nCopies(names.size(), "?")));
            Stream<String> tableNames = names.stream().map(TableName::name);
            jdbc.query(sql, filter, Stream.concat(Stream.of(schema), tableNames).toArray());
        });
    }

    interface RowHandler {
        void handleRow(TableName table, ResultSet row) throws SQLException;
    }
}
