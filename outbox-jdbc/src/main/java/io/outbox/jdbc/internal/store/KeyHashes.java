package io.outbox.jdbc.internal.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.jspecify.annotations.Nullable;

/** The hashes of an event's key. They must equal those that the SQL scripts and the dialects compute. */
final class KeyHashes {

    private KeyHashes() {}

    static int computeLane(byte[] key) {
        return Byte.toUnsignedInt(createSha256().digest(key)[0]) % OutboxStore.LANES;
    }

    /** The digest represents a topic and key of any length in an index. Each event without a key has its own. */
    static byte[] computeDigest(String topic, byte @Nullable [] key, long position, String id) {
        MessageDigest digest = createSha256();
        digest.update((topic + (key == null ? "\1" + position + " " + id : "\0")).getBytes(UTF_8));
        return key == null ? digest.digest() : digest.digest(key);
    }

    private static MessageDigest createSha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform must provide SHA-256", e);
        }
    }
}
