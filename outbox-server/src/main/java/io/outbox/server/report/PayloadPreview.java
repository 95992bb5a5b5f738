package io.outbox.server.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.util.Arrays;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * Bytes as text if they are UTF-8, and otherwise as Base64.
 *
 * @param bytes the size before truncation
 * @param cut whether the value is truncated
 */
public record PayloadPreview(
        int bytes,
        boolean cut,
        @Nullable String text,
        @Nullable String base64) {

    static @Nullable PayloadPreview of(byte @Nullable [] value, int maxBytes) {
        if (value == null) {
            return null;
        }
        boolean cut = value.length > maxBytes;
        byte[] prefix = cut ? Arrays.copyOf(value, maxBytes) : value;
        CharBuffer text = CharBuffer.allocate(prefix.length);
        return UTF_8.newDecoder().decode(ByteBuffer.wrap(prefix), text, !cut).isError()
                ? new PayloadPreview(
                        value.length, cut, null, Base64.getEncoder().encodeToString(prefix))
                : new PayloadPreview(value.length, cut, text.flip().toString(), null);
    }
}
