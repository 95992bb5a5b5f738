package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.Listener;
import java.util.List;
import org.springframework.jdbc.core.JdbcTemplate;

/** A table into which listeners insert entries, to show which side effects were committed and in which order. */
public final class SideEffectLog {
    private final JdbcTemplate jdbc;

    public SideEffectLog(OutboxFixture fixture) {
        jdbc = fixture.jdbc;
        jdbc.execute("CREATE TABLE side_effect (number %s, source varchar(50), entry varchar(200))%s"
                .formatted(
                        TestSqlDialect.selectByDatabase("serial", "serial", "bigint GENERATED ALWAYS AS IDENTITY"),
                        TestSqlDialect.selectByDatabase("", " CHARACTER SET utf8mb4", "")));
    }

    public void addEntry(String source, String entry) {
        jdbc.update("INSERT INTO side_effect (source, entry) VALUES (?, ?)", source, entry);
    }

    public List<String> getEntries(String source) {
        return jdbc.queryForList(
                "SELECT entry FROM side_effect WHERE source = ? ORDER BY number", String.class, source);
    }

    /** Creates a listener on the topic "orders" that inserts each payload, with {@code group} as the source. */
    public Listener<String> createListener(String group) {
        return Listener.of("orders", group, String.class, payload -> addEntry(group, payload));
    }

    public void awaitEntries(String source, String... expectedEntries) {
        waitUntil(() -> assertThat(getEntries(source)).containsExactly(expectedEntries));
    }

    public void deleteEntries() {
        jdbc.update("DELETE FROM side_effect");
    }
}
