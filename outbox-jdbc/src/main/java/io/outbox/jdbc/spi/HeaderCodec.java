package io.outbox.jdbc.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Header;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The format of the column {@code headers}, which the schema describes and its SQL routines write too. */
public final class HeaderCodec {

    private static final int NULL_LENGTH = -1;

    private HeaderCodec() {}

    public static byte @Nullable [] encode(List<Header> headers) {
        if (headers.isEmpty()) {
            return null;
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        for (Header header : headers) {
            write(out, header.name().getBytes(UTF_8));
            write(out, header.value());
        }
        return out.toByteArray();
    }

    /** The headers to send: the stored ones, after the id unless they have one of their own. */
    public static List<Header> decode(String id, byte @Nullable [] stored) {
        Header idHeader = new Header(Header.ID, id.getBytes(UTF_8));
        if (stored == null) {
            return List.of(idHeader);
        }
        List<Header> headers = new ArrayList<>();
        boolean hasId = false;
        for (ByteBuffer in = ByteBuffer.wrap(stored); in.hasRemaining(); ) {
            String name = new String(read(in, in.getInt()), UTF_8);
            int length = in.getInt();
            headers.add(new Header(name, length == NULL_LENGTH ? null : read(in, length)));
            hasId |= name.equals(Header.ID);
        }
        if (!hasId) {
            headers.addFirst(idHeader);
        }
        return Collections.unmodifiableList(headers);
    }

    private static void write(ByteArrayOutputStream out, byte @Nullable [] bytes) {
        out.writeBytes(ByteBuffer.allocate(Integer.BYTES)
                .putInt(bytes == null ? NULL_LENGTH : bytes.length)
                .array());
        if (bytes != null) {
            out.writeBytes(bytes);
        }
    }

    private static byte[] read(ByteBuffer in, int length) {
        byte[] bytes = new byte[length];
        in.get(bytes);
        return bytes;
    }
}
