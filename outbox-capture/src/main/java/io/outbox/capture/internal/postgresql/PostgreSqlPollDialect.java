package io.outbox.capture.internal.postgresql;

import io.outbox.capture.internal.poll.PollDialect;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.RowCallbackHandler;

public record PostgreSqlPollDialect(JdbcTemplate jdbc) implements PollDialect {

    @Override
    public String buildDigestSql(String text) {
        return "sha256(convert_to(" + text + ", 'UTF8'))";
    }

    @Override
    public String quoteLiteral(String text) {
        return PostgreSqlTriggerDialect.quoteLiteral(text);
    }

    @Override
    public void findHashes(String table, String source, List<byte[]> digests, BiConsumer<byte[], byte[]> consumer) {
        String query = """
                SELECT d, s.row_hash
                FROM unnest(?::bytea[]) d, LATERAL (SELECT row_hash FROM %s WHERE source = ? AND key_digest = d OFFSET 0) s
                """.formatted(table);
        RowCallbackHandler handler = row -> consumer.accept(row.getBytes(1), row.getBytes(2));
        runWithoutSeqScan(() -> jdbc.query(query, handler, digests.toArray(byte[][]::new), source));
    }

    @Override
    public void upsertHashes(String table, String source, List<RowHash> rows) {
        String upsert = """
                INSERT INTO %s (source, key_digest, row_key, row_hash) SELECT ?, * FROM unnest(?::bytea[], ?::bytea[], ?::bytea[])
                ON CONFLICT (source, key_digest) DO UPDATE SET row_hash = excluded.row_hash
                """.formatted(table);
        byte[][] digests = toArray(rows, RowHash::digest);
        jdbc.update(upsert, source, digests, toArray(rows, RowHash::key), toArray(rows, RowHash::hash));
    }

    @Override
    public void deleteHashes(String table, String source, List<byte[]> digests) {
        runWithoutSeqScan(() -> jdbc.update("""
                    DELETE FROM %1$s WHERE ctid = ANY (ARRAY(
                        SELECT (SELECT ctid FROM %1$s WHERE source = ? AND key_digest = d) FROM unnest(?::bytea[]) d))
                    """.formatted(table), source, digests.toArray(byte[][]::new)));
    }

    /** A plan that was cached while the table was small would scan it once per row. */
    private void runWithoutSeqScan(Runnable statement) {
        jdbc.execute("SET LOCAL enable_seqscan = off");
        statement.run();
        jdbc.execute("SET LOCAL enable_seqscan TO DEFAULT");
    }

    private static byte[][] toArray(List<RowHash> rows, Function<RowHash, byte[]> extractor) {
        return rows.stream().map(extractor).toArray(byte[][]::new);
    }
}
