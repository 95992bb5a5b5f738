package io.outbox.jdbc.internal.store.postgresql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.charset.Charset;
import java.nio.charset.CharsetEncoder;
import java.nio.charset.StandardCharsets;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Stores text in a database whose encoding is not Unicode. A character that the encoding lacks would fail the statement,
 * so it is written as an escape such as <code>\x{20ac}</code>, and restored when it is read.
 */
record ServerEncoding(Charset charset) {

    private static final Pattern ESCAPE = Pattern.compile("\\\\x\\{((?:10|[0-9a-f]?)[0-9a-f]{2,4})}");

    /** Java's multibyte charsets differ from the server's in single characters, so only ASCII is assumed for those. */
    static ServerEncoding of(String name) {
        if (name.equals("UTF8") || name.equals("SQL_ASCII")) {
            return new ServerEncoding(UTF_8);
        }
        String javaName = name.replace("WIN", "windows-");
        boolean isKnown = name.matches("LATIN\\d+|WIN125\\d") && Charset.isSupported(javaName);
        return new ServerEncoding(isKnown ? Charset.forName(javaName) : StandardCharsets.US_ASCII);
    }

    String escapeText(String text) {
        if (charset.equals(UTF_8)) {
            return text;
        }
        CharsetEncoder encoder = charset.newEncoder();
        return text.codePoints()
                .mapToObj(codePoint -> encoder.canEncode(Character.toString(codePoint))
                        ? Character.toString(codePoint)
                        : "\\x{" + Integer.toHexString(codePoint) + "}")
                .collect(Collectors.joining());
    }

    String unescapeText(String text) {
        return charset.equals(UTF_8)
                ? text
                : ESCAPE.matcher(text).replaceAll(escape -> {
                    String character = Character.toString(Integer.parseInt(escape.group(1), 16));
                    return Matcher.quoteReplacement(
                            charset.newEncoder().canEncode(character) ? escape.group() : character);
                });
    }
}
