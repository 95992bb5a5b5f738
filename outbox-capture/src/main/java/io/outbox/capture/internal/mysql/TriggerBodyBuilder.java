package io.outbox.capture.internal.mysql;

import static io.outbox.capture.internal.mysql.MySqlCatalog.quoteLiteral;
import static java.util.stream.Collectors.joining;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.Column;
import io.outbox.capture.internal.trigger.TriggerRecordCodec;
import io.outbox.capture.internal.trigger.TriggerSpec;
import java.util.List;
import java.util.stream.Stream;

/**
 * Builds the statements with which a trigger sets the variable {@code images} to the old and the new row image.
 *
 * <p>They name the columns, so they fail after a column is dropped or renamed, and for a row that exceeds a packet. The
 * fallback builds the image per column and skips those that fail. Only a missing key column fails the write, because no
 * event could identify the row.
 *
 * <p>Trigger names are derived from this SQL. Changing its text makes instances of different versions replace each
 * other's triggers.
 */
record TriggerBodyBuilder(MySqlCatalog catalog, TriggerSpec spec) {

    static final String UNAVAILABLE = quoteLiteral(MySqlCatalog.toJsonString(TriggerRecordCodec.UNAVAILABLE));

    String buildStatements(Operation operation) {
        boolean before = operation != Operation.INSERT;
        boolean after = operation != Operation.DELETE;
        return """
                DECLARE images, image, piece LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
                BEGIN
                    DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SET images = NULL;
                    SET images = CONCAT(%s, ',', %s);
                END;
                IF images IS NULL OR LENGTH(images) > @@max_allowed_packet DIV 3 THEN
                %s%s    SET images = CONCAT(images, ',', image);
                END IF;
                """.formatted(
                        before ? catalog.buildRowSql(spec.columns(), "OLD") : "'null'",
                        after ? catalog.buildRowSql(spec.columns(), "NEW") : "'null'",
                        before ? buildPerColumnSql("OLD") + "    SET images = image;\n" : "    SET images = 'null';\n",
                        after ? buildPerColumnSql("NEW") : "    SET image = 'null';\n");
    }

    private String buildPerColumnSql(String alias) {
        List<Column> key = spec.table().keyColumns();
        return """
                    SET image = %s;
                    BEGIN
                        DECLARE gone BOOLEAN DEFAULT FALSE;
                        DECLARE CONTINUE HANDLER FOR 1054 SET gone = TRUE;
                        DECLARE CONTINUE HANDLER FOR SQLEXCEPTION SET piece = NULL;
                %s    END;
                    SET image = CONCAT('{', TRIM(LEADING ',' FROM image), '}');
                """.formatted(
                        Stream.concat(
                                        Stream.of("''"),
                                        key.stream()
                                                .map(column -> "',', " + MySqlCatalog.buildMemberPrefix(column) + ", "
                                                        + catalog.buildValueSql(column, alias)))
                                .collect(joining(", ", "CONCAT(", ")")),
                        spec.columns().stream()
                                .filter(column -> !key.contains(column))
                                .map(column -> buildColumnSql(column, alias))
                                .collect(joining()));
    }

    private String buildColumnSql(Column column, String alias) {
        return """
                        SET gone = FALSE, piece = %s;
                        SET image = IF(gone, image, CONCAT(image, ',', %s,
                            IF(LENGTH(image) + LENGTH(piece) < @@max_allowed_packet DIV 6, piece, %s)));
                """.formatted(catalog.buildValueSql(column, alias), MySqlCatalog.buildMemberPrefix(column), UNAVAILABLE);
    }
}
