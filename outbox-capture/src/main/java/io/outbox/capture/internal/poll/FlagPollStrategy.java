package io.outbox.capture.internal.poll;

import static java.util.Objects.requireNonNull;

import io.outbox.OutboxException;
import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.change.RowChange;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.SerializedEvent;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Polls by a flag. Rows stay locked from the read until they are marked, so no concurrent update is lost. */
final class FlagPollStrategy {

    private final PolledTable polled;
    private final SourceTableReader reader;
    private final Column column;
    private final String pending;
    private final String assignment;

    FlagPollStrategy(SourceDatabase database, PolledTable polled) {
        this.polled = polled;
        reader = new SourceTableReader(database, polled);
        column = requireNonNull(polled.column);
        String name = database.catalog().qualifyColumn(column);
        String pendingValue = polled.settings.pending();
        String doneValue = polled.settings.done();
        if (polled.table.key().contains(column.name())) {
            throw polled.createError("column", "is part of the key, which marking a row would change");
        }
        String value;
        switch (column.type()) {
            case DATE, TIMESTAMP, ZONED_TIMESTAMP -> {
                if (pendingValue != null || doneValue != null) {
                    throw polled.createError(
                            "column", "is a date or timestamp, which is pending while null. Remove pending and done");
                }
                pending = name + " IS NULL";
                value = "CURRENT_TIMESTAMP(6)";
            }
            case BOOLEAN, BITS, INT8, INT16, INT32, INT64 -> {
                pending = pendingValue == null && column.nullable()
                        ? "(" + name + " IS NULL OR " + name + " = " + parseFlagLiteral("pending", "0") + ")"
                        : name + " = " + parseFlagLiteral("pending", pendingValue == null ? "0" : pendingValue);
                value = parseFlagLiteral("done", doneValue == null ? "1" : doneValue);
            }
            default -> {
                if (pendingValue == null || doneValue == null) {
                    throw polled.createError(
                            pendingValue == null ? "pending" : "done",
                            "is required, because " + column.name() + " is " + column.declaration());
                }
                pending = name + " = " + database.dialect().quoteLiteral(pendingValue);
                value = database.dialect().quoteLiteral(doneValue);
            }
        }
        assignment = database.catalog().quote(column.name()) + " = " + value;
    }

    /**
     * Returns whether it sent any row. Event ids derive from {@code micros} and the row hash, so a retry repeats them.
     */
    boolean runStep(CaptureContext context, long micros) {
        List<List<String>> locked = reader.lockKeys(pending);
        List<PolledRow> rows = reader.loadImages(SourceTableReader.limitByBytes(reader.findRows(locked)));
        if (rows.isEmpty()) {
            return false;
        }
        List<SerializedEvent> events = new ArrayList<>(rows.size());
        for (PolledRow row : rows) {
            Map<String, @Nullable Object> image = polled.parser.parseRow(requireNonNull(row.image()));
            long sequence = ByteBuffer.wrap(row.hash()).getLong();
            RowChange change = new RowChange(Operation.INSERT, null, image, sequence, micros, null);
            events.addAll(polled.events.createEvents(change));
        }
        List<List<String>> keys = rows.stream().map(PolledRow::key).toList();
        // A row that still matches the pending condition would be sent in every poll.
        if (reader.updateRows(assignment, pending, keys) != keys.size()
                || reader.matchesCondition(keys.getFirst(), pending)) {
            throw new OutboxException(
                    "Setting " + assignment + " in " + polled.table.name() + " does not mark its rows as done. Check "
                            + polled.getSettingName("done") + ", and the table's triggers and policies.");
        }
        context.enqueue(events);
        return true;
    }

    private String parseFlagLiteral(String setting, String text) {
        String digits =
                text.strip().toLowerCase(Locale.ROOT).replace("false", "0").replace("true", "1");
        if (!digits.matches("-?\\d+")) {
            throw polled.createError(
                    setting, "is \"" + text + "\", but " + column.name() + " is " + column.declaration());
        }
        return switch (column.type()) {
            case BOOLEAN -> "'" + digits + "'";
            case BITS -> "b'" + digits + "'";
            default -> digits;
        };
    }
}
