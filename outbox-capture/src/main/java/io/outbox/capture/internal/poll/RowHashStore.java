package io.outbox.capture.internal.poll;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.outbox.capture.internal.poll.PollDialect.RowHash;
import io.outbox.jdbc.spi.CaptureContext;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.jdbc.core.JdbcTemplate;
import tools.jackson.databind.json.JsonMapper;

/** The hashes of a source's sent rows, in the outbox's database. The caller holds the source's row lock. */
final class RowHashStore {

    private static final int DIGEST_BYTES = 32;

    private final JdbcTemplate jdbc;
    private final PollDialect dialect;
    private final String table;
    private final String source;

    RowHashStore(CaptureContext context, PollDialect dialect, String source) {
        this.dialect = dialect;
        this.source = source;
        jdbc = context.transactions().jdbc();
        table = context.qualifySchema("io_outbox.outbox_row_hash");
    }

    /**
     * The stored key of a row, which identifies it after a delete. Its component names are stored as JSON.
     *
     * @param texts its key, for queries
     * @param row its key as a row image, for events
     */
    record Key(List<String> texts, Map<String, @Nullable Object> row) {}

    /** Returns the stored hashes of {@code rows}, by key. */
    Map<List<String>, byte[]> findHashes(List<PolledRow> rows) {
        Map<ByteBuffer, List<String>> keys = HashMap.newHashMap(rows.size());
        List<byte[]> digests =
                rows.stream().map(row -> computeDigest(row.key())).toList();
        for (int i = 0; i < rows.size(); i++) {
            keys.put(ByteBuffer.wrap(digests.get(i)), rows.get(i).key());
        }
        Map<List<String>, byte[]> hashes = HashMap.newHashMap(rows.size());
        if (!rows.isEmpty()) {
            dialect.findHashes(
                    table, source, digests, (digest, hash) -> hashes.put(keys.get(ByteBuffer.wrap(digest)), hash));
        }
        return hashes;
    }

    static RowHash toRowHash(Key key, byte[] hash) {
        return new RowHash(computeDigest(key.texts()), JsonMapper.shared().writeValueAsBytes(key), hash);
    }

    void upsertHashes(List<RowHash> rows) {
        dialect.upsertHashes(table, source, rows);
    }

    /** Returns the keys after {@code key} in digest order; from the first if {@code key} is empty. */
    List<Key> listKeysAfter(List<String> key, int limit) {
        return jdbc.query(
                "SELECT row_key FROM " + table
                        + " WHERE source = ? AND key_digest > ? ORDER BY source, key_digest LIMIT " + limit,
                (row, _) -> JsonMapper.shared().readValue(row.getBytes(1), Key.class),
                source,
                computeDigest(key));
    }

    void deleteKeys(List<Key> keys) {
        dialect.deleteHashes(
                table,
                source,
                keys.stream().map(key -> computeDigest(key.texts())).toList());
    }

    void deleteAll() {
        jdbc.update("DELETE FROM " + table + " WHERE source = ?", source);
    }

    /** A short key is its own digest, which preserves the locality of adjacent rows in the index. */
    private static byte[] computeDigest(List<String> key) {
        byte[] bytes = key.stream()
                .map(text -> text.length() + ":" + text)
                .collect(joining())
                .getBytes(UTF_8);
        boolean fits = bytes.length <= 2 * DIGEST_BYTES && bytes.length != DIGEST_BYTES;
        try {
            return fits ? bytes : MessageDigest.getInstance("SHA-256").digest(bytes);
        } catch (NoSuchAlgorithmException e) {
            throw new AssertionError("Every JDK provides SHA-256", e);
        }
    }
}
