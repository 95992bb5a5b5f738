package io.outbox.capture.internal.mysql;

import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.trigger.TriggerDialect.TableFingerprint;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;

/** Detects TRUNCATE, which fires no trigger. It changes a table's InnoDB id but not its creation time. */
final class InnoDbTruncateDetector {
    private static final String CREATED = """
            SELECT table_schema, table_name, UNIX_TIMESTAMP(create_time) FROM information_schema.tables
            WHERE table_schema = ? AND table_name IN (%s)
            """;

    /** The creation time has a resolution of one second, which does not separate a migration's statements. */
    private static final String COLUMNS = """
            SELECT MIN(table_schema), MIN(table_name), SUM(CRC32(CONCAT(ordinal_position, column_name, column_type, is_nullable)))
            FROM information_schema.columns WHERE table_schema = ? AND table_name IN (%s) GROUP BY CAST(table_name AS BINARY)
            """;

    private static final Pattern ENCODED = Pattern.compile("@([0-9a-f]{4})|@..");
    private static final Pattern PARTITION = Pattern.compile("#[pP]#.*");
    private static final Pattern NOT_ASCII = Pattern.compile("[^\\x00-\\x7f]");
    private static final int ACCESS_DENIED = 1227;

    private final JdbcTemplate jdbc;
    private final InformationSchemaReader informationSchema;
    private final String view;

    InnoDbTruncateDetector(JdbcTemplate jdbc, String view) {
        this.jdbc = jdbc;
        this.view = view;
        informationSchema = new InformationSchemaReader(jdbc);
    }

    Map<TableName, TableFingerprint> readFingerprints(Collection<TableName> tables) {
        Map<TableName, String> definitions = readDefinitions(tables);
        Map<String, String> ids = tables.isEmpty() ? Map.of() : readTableIds();
        Map<TableName, TableFingerprint> fingerprints = new HashMap<>();
        // Read again, because a rebuild between the queries would be mistaken for a TRUNCATE.
        readDefinitions(tables).forEach((table, definition) -> {
            String id = ids.get(normalizeName(table.schema() + "/" + table.name()));
            if (id != null && definition.equals(definitions.get(table))) {
                fingerprints.put(table, new TableFingerprint(id, definition));
            }
        });
        return fingerprints;
    }

    /** Without the PROCESS privilege, MySQL rejects the query and MariaDB may return no rows. */
    boolean isVisible() {
        try {
            return !jdbc.queryForList("SELECT 1 FROM information_schema." + view + " LIMIT 1")
                    .isEmpty();
        } catch (DataAccessException e) {
            if (e.getMostSpecificCause() instanceof SQLException cause && cause.getErrorCode() == ACCESS_DENIED) {
                return false;
            }
            throw e;
        }
    }

    private Map<TableName, String> readDefinitions(Collection<TableName> tables) {
        Map<TableName, String> definitions = new HashMap<>();
        informationSchema.queryTables(
                CREATED, tables, (table, row) -> definitions.put(table, String.valueOf(row.getLong(3))));
        informationSchema.queryTables(
                COLUMNS, tables, (table, row) -> definitions.merge(table, " " + row.getString(3), String::concat));
        return definitions;
    }

    private Map<String, String> readTableIds() {
        Map<String, String> ids = new HashMap<>();
        jdbc.query("SELECT name, table_id FROM information_schema." + view + " ORDER BY table_id", row -> {
            String file = PARTITION.matcher(row.getString(1)).replaceFirst("");
            String name = ENCODED.matcher(file)
                    .replaceAll(code -> Matcher.quoteReplacement(
                            code.group(1) == null ? "?" : Character.toString(HexFormat.fromHexDigits(code.group(1)))));
            ids.merge(normalizeName(name), row.getString(2), (earlier, later) -> earlier + " " + later);
        });
        return ids;
    }

    /**
     * InnoDB encodes names as file names. Names that differ only in case or non-ASCII letters are merged, so a TRUNCATE
     * of one table also starts a snapshot of the other.
     */
    private static String normalizeName(String name) {
        return NOT_ASCII.matcher(name).replaceAll("?").toLowerCase(Locale.ROOT);
    }
}
