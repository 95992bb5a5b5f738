package io.outbox.capture.internal.poll;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A row of a polled table.
 *
 * @param position the values of the sort columns as text, ending with the key
 * @param size the size of the image in bytes
 * @param image the row image; {@code null} until it is loaded
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record PolledRow(
        List<String> position,
        List<String> key,
        byte[] hash,
        long size,
        @Nullable String image) {}
