package io.outbox.capture.internal.mysql;

import static java.util.Collections.nCopies;

import io.outbox.capture.internal.poll.PollDialect;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;

public record MySqlPollDialect(JdbcTemplate jdbc) implements PollDialect {

    /** Keys are short, so a statement stays far below max_allowed_packet. */
    private static final int ROWS_PER_STATEMENT = 500;

    @Override
    public String buildDigestSql(String text) {
        return "UNHEX(SHA2(" + text + ", 256))";
    }

    @Override
    public String quoteLiteral(String text) {
        return MySqlCatalog.quoteLiteral(text);
    }

    @Override
    public void findHashes(String table, String source, List<byte[]> digests, BiConsumer<byte[], byte[]> consumer) {
        RowCallbackHandler handler = row -> consumer.accept(row.getBytes(1), row.getBytes(2));
        for (List<byte[]> batch : splitIntoBatches(digests)) {
            jdbc.query(
                    "SELECT key_digest, row_hash FROM " + table + buildWhereClause(batch),
                    handler,
                    toArguments(source, batch));
        }
    }

    @Override
    public void upsertHashes(String table, String source, List<RowHash> rows) {
        String insert = "INSERT INTO " + table + " (source, key_digest, row_key, row_hash) VALUES ";
        for (List<RowHash> batch : splitIntoBatches(rows)) {
            String values = String.join(", ", nCopies(batch.size(), "(?, ?, ?, ?)"));
            Stream<Object> arguments =
                    batch.stream().flatMap(row -> Stream.of(source, row.digest(), row.key(), row.hash()));
            jdbc.update(insert + values + " ON DUPLICATE KEY UPDATE row_hash = VALUES(row_hash)", arguments.toArray());
        }
    }

    @Override
    public void deleteHashes(String table, String source, List<byte[]> digests) {
        for (List<byte[]> batch : splitIntoBatches(digests)) {
            jdbc.update("DELETE FROM " + table + buildWhereClause(batch), toArguments(source, batch));
        }
    }

    private static Object[] toArguments(String source, List<byte[]> digests) {
        return Stream.concat(Stream.of(source), digests.stream()).toArray();
    }

    private static String buildWhereClause(List<byte[]> digests) {
        return " WHERE source = ? AND key_digest IN (" + String.join(", ", nCopies(digests.size(), "?")) + ")";
    }

    private static <T> List<List<T>> splitIntoBatches(List<T> items) {
        return items.stream().gather(Gatherers.windowFixed(ROWS_PER_STATEMENT)).toList();
    }
}
