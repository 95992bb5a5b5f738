package io.outbox.capture.internal.poll;

import java.util.List;
import java.util.function.BiConsumer;

/** The database-specific SQL of polling. The methods with a {@code source} access {@code outbox_row_hash}. */
public interface PollDialect {

    /** An expression for the SHA-256 of a text, as bytes. */
    String buildDigestSql(String text);

    /** Returns a SQL literal, which unlike a parameter lets the planner use a partial index. */
    String quoteLiteral(String text);

    /** Passes the key digest and stored hash of each of {@code digests} that exists to {@code consumer}. */
    void findHashes(String table, String source, List<byte[]> digests, BiConsumer<byte[], byte[]> consumer);

    /** Inserts the rows, or replaces their hashes. */
    void upsertHashes(String table, String source, List<RowHash> rows);

    void deleteHashes(String table, String source, List<byte[]> digests);

    /** The key and hash of a row when it was last sent. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record RowHash(byte[] digest, byte[] key, byte[] hash) {}
}
