package io.outbox.benchmarks.faults.check;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import javax.sql.DataSource;

/**
 * How the listeners' counters compare with the table {@code entry}.
 *
 * @param counted events that the groups have counted, together
 * @param mismatched counters whose number of events, or sum of their numbers, is not that of the committed ones
 * @param outOfOrder events that a group counted after a later one of their key
 */
public record CounterReport(long counted, long mismatched, long outOfOrder) {
    private static final String COMPARE = """
            SELECT sum(c.events),
                   sum(CASE WHEN c.events = coalesce(e.events, 0) AND c.total = coalesce(e.total, 0) THEN 0 ELSE 1 END),
                   sum(c.out_of_order)
            FROM counter c LEFT JOIN (
                SELECT account, count(*) AS events, sum(sequence) AS total
                FROM entry WHERE topic = ? GROUP BY account) e ON e.account = c.account
            """;

    public static CounterReport check(DataSource database, String topic) throws SQLException {
        try (Connection connection = database.getConnection();
                PreparedStatement statement = connection.prepareStatement(COMPARE)) {
            statement.setString(1, topic);
            try (ResultSet row = statement.executeQuery()) {
                row.next();
                return new CounterReport(row.getLong(1), row.getLong(2), row.getLong(3));
            }
        }
    }

    public boolean isExact() {
        return counted > 0 && mismatched + outOfOrder == 0;
    }
}
