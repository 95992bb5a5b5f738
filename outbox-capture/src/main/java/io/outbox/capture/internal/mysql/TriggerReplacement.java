package io.outbox.capture.internal.mysql;

import io.outbox.capture.internal.catalog.TableName;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowMapper;

/**
 * Replaces a trigger without missing or duplicating a change. DDL is not atomic, and LOCK TABLES would also lock
 * outbox_event and block all publishers. So the new trigger PRECEDES the old one, and disables it until it is dropped
 * by setting a session variable to the old trigger's number.
 */
record TriggerReplacement(JdbcTemplate jdbc, MySqlCatalog catalog) {

    private static final Pattern NUMBER = Pattern.compile("<=> (\\d+)");

    /** Returns the SQL after FOR EACH ROW. Triggers with the same {@code eventPrefix} replace each other. */
    String wrapStatements(String statements, TableName table, String eventPrefix) {
        String query = """
                SELECT trigger_name, action_statement FROM information_schema.triggers
                WHERE event_object_schema = ? AND event_object_table = ? AND trigger_name LIKE ? ORDER BY action_order
                """;
        RowMapper<Predecessor> mapper = (row, _) -> new Predecessor(row.getString(1), row.getString(2));
        List<Predecessor> existing = jdbc.query(query, mapper, table.schema(), table.name(), eventPrefix + "%");
        String order = existing.isEmpty() ? "" : "PRECEDES " + catalog.quote(existing.getFirst().name) + " ";
        Matcher previous = NUMBER.matcher(existing.isEmpty() ? "" : existing.getFirst().body);
        long number = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        return "%sBEGIN\nIF NOT (@%s <=> %s) THEN BEGIN\n%sEND; END IF;\nSET @%2$s = %s;\nEND"
                .formatted(order, eventPrefix, number, statements, previous.find() ? previous.group(1) : "0");
    }

    private record Predecessor(String name, String body) {}
}
