package io.outbox.server.command;

import java.io.PrintWriter;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;

/** Prints results to stdout, as text or JSON, and diagnostics to stderr. */
record ConsolePrinter(PrintWriter out, PrintWriter err, GlobalOptions options) {

    /** Terminal control characters and bidirectional overrides. */
    private static final Pattern CONTROL_CHARACTER =
            Pattern.compile("[\\p{Cc}\\u202a-\\u202e\\u2066-\\u2069&&[^\\n\\t]]");

    void printResult(Object json, String text) {
        if (options.json) {
            printJson(json);
        } else {
            out.println(escapeControlCharacters(text));
        }
    }

    void printDiagnostic(String text) {
        err.println(escapeControlCharacters(text));
    }

    void printError(String message) {
        printDiagnostic(message);
        if (options.json) {
            printJson(Map.of("error", message));
        }
    }

    private void printJson(Object value) {
        // ASCII output is independent of the encoding of the terminal or pipe.
        out.println(JsonMapper.builder()
                .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
                .build()
                .writeValueAsString(value));
    }

    /** Pads each column to its widest cell, and escapes line breaks and tabs. */
    static String formatTable(List<List<String>> rows) {
        List<List<String>> cells = rows.stream()
                .map(row -> row.stream()
                        .map(cell -> escapeControlCharacters(cell)
                                .replace("\n", "\\n")
                                .replace("\t", "\\t"))
                        .toList())
                .toList();
        int[] widths = IntStream.range(0, rows.getFirst().size())
                .map(column -> cells.stream()
                        .mapToInt(row -> row.get(column).length())
                        .max()
                        .orElseThrow())
                .toArray();
        return String.join(
                "\n",
                cells.stream()
                        .map(row -> {
                            StringBuilder line = new StringBuilder();
                            for (int column = 0; column < widths.length; column++) {
                                String cell = row.get(column);
                                line.append(cell).repeat(' ', widths[column] - cell.length() + 2);
                            }
                            return line.toString().stripTrailing();
                        })
                        .toList());
    }

    private static String escapeControlCharacters(String text) {
        return CONTROL_CHARACTER
                .matcher(text)
                .replaceAll(control -> Matcher.quoteReplacement(
                        "\\u%04x".formatted((int) control.group().charAt(0))));
    }
}
