package io.outbox.jdbc.internal.store.postgresql;

import static java.util.Objects.requireNonNull;

import io.outbox.jdbc.internal.store.EventWriter;
import io.outbox.jdbc.internal.store.RowCounts;
import io.outbox.jdbc.spi.SerializedEvent;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** Inserts a few events as VALUES rows, which is faster, and many as arrays, which limits the number of distinct statements. */
final class PostgreSqlEventWriter implements EventWriter {

    /** Inserts each row of {@code e} for every subscription that matches its topic. */
    static final String INSERT_FROM_E = """
            INSERT INTO io_outbox.outbox_event (subscription, lane, position, %s)
            SELECT coalesce(s.id, io_outbox.outbox_dead_end(e.topic)), io_outbox.outbox_lane_of(e.key, e.position), e.position,
                   e.id, e.topic, e.key, e.headers, e.payload, e.partition, e.timestamp_ms
            FROM e LEFT JOIN io_outbox.outbox_subscription s ON io_outbox.outbox_takes(s.topic, s.local_topics, e.topic)
            """.formatted(EventRowMapper.CONTENT_COLUMNS);

    private static final String ROW = "(?::text, ?::text, ?::bytea, ?::bytea, ?::bytea, NULL::integer, NULL::bigint)";
    private static final String NEXT_POSITION = "nextval('io_outbox.outbox_position')";
    private static final int MAX_VALUES_ROWS = 16;

    /**
     * Each array is in a subquery that hides its length. Otherwise a plan made for the actual arrays could look cheaper
     * than the general one, and PostgreSQL would plan every call anew.
     */
    private static final String ARRAYS = """
            (SELECT ?::text[]), (SELECT ?::text[]), (SELECT ?::bytea[]), (SELECT ?::bytea[]), (SELECT ?::bytea[]),
            (SELECT ?::integer[]), (SELECT ?::bigint[])""";

    private static final String DELAY = """
            INSERT INTO io_outbox.outbox_delayed (%s, due_at) SELECT * FROM unnest(%s, (SELECT ?::text[]::timestamptz[]))
            """.formatted(EventRowMapper.CONTENT_COLUMNS, ARRAYS);

    private final PostgreSqlExecutor sql;
    private final List<String> insertRows;
    private final String insertArrays;
    private final String insertPreservingLastval;

    PostgreSqlEventWriter(PostgreSqlExecutor sql) {
        this.sql = sql;
        insertRows = IntStream.rangeClosed(1, MAX_VALUES_ROWS)
                .mapToObj(rows -> buildInsert(
                        NEXT_POSITION, "(VALUES " + String.join(", ", Collections.nCopies(rows, ROW)) + ")"))
                .toList();
        insertArrays = buildInsert(NEXT_POSITION, "unnest(" + ARRAYS + ")");
        insertPreservingLastval = buildInsert("io_outbox.outbox_allocate_position()", "(VALUES " + ROW + ")");
    }

    private String buildInsert(String position, String source) {
        return sql.dialect.qualifySchema("WITH e AS MATERIALIZED (SELECT %s AS position, * FROM %s u (%s)) %s"
                .formatted(position, source, EventRowMapper.CONTENT_COLUMNS, INSERT_FROM_E));
    }

    @Override
    public void enqueue(Connection connection, List<SerializedEvent> events) throws SQLException {
        boolean asRows =
                events.size() <= MAX_VALUES_ROWS && events.stream().allMatch(PostgreSqlEventWriter::fitsValuesRow);
        executeInsert(connection, asRows ? insertRows.get(events.size() - 1) : insertArrays, events, asRows);
    }

    /** The usual call has one immediate event, and needs no extra round trip. */
    @Override
    public void writePreservingLastInsertId(Connection connection, List<SerializedEvent> events) throws SQLException {
        if (events.size() == 1 && events.getFirst().dueAt() == null && fitsValuesRow(events.getFirst())) {
            executeInsert(connection, insertPreservingLastval, events, true);
            return;
        }
        try (Statement statement = connection.createStatement();
                ResultSet row =
                        statement.executeQuery(sql.dialect.qualifySchema("SELECT io_outbox.outbox_read_lastval()"))) {
            row.next();
            long lastval = row.getLong(1);
            write(connection, events);
            statement.execute(sql.dialect.qualifySchema("SELECT io_outbox.outbox_restore_lastval(" + lastval + ")"));
        }
    }

    private static boolean fitsValuesRow(SerializedEvent event) {
        return event.partition() == null && event.timestamp() == null;
    }

    private static void executeInsert(
            Connection connection, String insert, List<SerializedEvent> events, boolean asRows) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(insert)) {
            if (asRows) {
                bindRows(statement, events);
            } else {
                bindArrays(statement, events);
            }
            // There are more rows than events where a topic has several subscriptions.
            RowCounts.verify(
                    "insert into outbox_event", events.size(), Math.min(events.size(), statement.executeUpdate()));
        }
    }

    @Override
    public void insertDelayed(Connection connection, List<SerializedEvent> events) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql.dialect.qualifySchema(DELAY))) {
            bindArrays(statement, events);
            statement.setObject(
                    8,
                    PostgreSqlExecutor.toArray(
                            events,
                            String[]::new,
                            event -> requireNonNull(event.dueAt()).toString()));
            RowCounts.verify("insert into outbox_delayed", events.size(), statement.executeUpdate());
        }
    }

    @Override
    public boolean cancel(Connection connection, String id) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(
                sql.dialect.qualifySchema("DELETE FROM io_outbox.outbox_delayed WHERE id = ?"))) {
            statement.setString(1, id);
            return statement.executeUpdate() > 0;
        }
    }

    private static void bindRows(PreparedStatement statement, List<SerializedEvent> events) throws SQLException {
        int index = 0;
        for (SerializedEvent event : events) {
            statement.setString(++index, event.id());
            statement.setString(++index, event.topic());
            statement.setBytes(++index, event.key());
            statement.setBytes(++index, event.headers());
            statement.setBytes(++index, event.payload());
        }
    }

    private static void bindArrays(PreparedStatement statement, List<SerializedEvent> events) throws SQLException {
        statement.setObject(1, PostgreSqlExecutor.toArray(events, String[]::new, SerializedEvent::id));
        statement.setObject(2, PostgreSqlExecutor.toArray(events, String[]::new, SerializedEvent::topic));
        statement.setObject(3, PostgreSqlExecutor.toArray(events, byte[][]::new, SerializedEvent::key));
        statement.setObject(4, PostgreSqlExecutor.toArray(events, byte[][]::new, SerializedEvent::headers));
        statement.setObject(5, PostgreSqlExecutor.toArray(events, byte[][]::new, SerializedEvent::payload));
        statement.setObject(6, PostgreSqlExecutor.toArray(events, Integer[]::new, SerializedEvent::partition));
        statement.setObject(7, PostgreSqlExecutor.toArray(events, Long[]::new, SerializedEvent::timestamp));
    }
}
