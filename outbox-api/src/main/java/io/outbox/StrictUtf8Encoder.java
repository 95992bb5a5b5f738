package io.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;

/** Rejects an unpaired surrogate, which {@link String#getBytes} would silently replace with {@code ?}. */
final class StrictUtf8Encoder {

    private StrictUtf8Encoder() {}

    static byte[] encode(String text, String fieldName) {
        try {
            ByteBuffer encoded = UTF_8.newEncoder().encode(CharBuffer.wrap(text.toCharArray()));
            byte[] bytes = new byte[encoded.remaining()];
            encoded.get(bytes);
            return bytes;
        } catch (CharacterCodingException e) {
            throw new IllegalArgumentException(
                    "The " + fieldName + " contains an unpaired surrogate, which UTF-8 cannot encode."
                            + " Truncate strings at code point boundaries.",
                    e);
        }
    }
}
