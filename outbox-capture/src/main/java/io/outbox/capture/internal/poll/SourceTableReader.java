package io.outbox.capture.internal.poll;

import static java.util.stream.Collectors.joining;

import io.outbox.OutboxException;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.Catalog.Condition;
import io.outbox.capture.internal.catalog.Column;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.jdbc.core.JdbcTemplate;

/** Reads a polled table, a bounded number of rows and bytes at a time. */
final class SourceTableReader {

    /** A row image up to this size is read with its page. A larger one is loaded separately, only if it has changed. */
    private static final int MAX_INLINE_IMAGE_BYTES = 2048;

    private static final long BATCH_BYTES = 8 << 20;
    private static final int KEYS_PER_STATEMENT = 500;

    private final JdbcTemplate jdbc;
    private final PollDialect dialect;
    private final Catalog catalog;
    private final PolledTable polled;
    private final List<Column> key;
    private final String from;

    SourceTableReader(SourceDatabase database, PolledTable polled) {
        this.polled = polled;
        jdbc = database.jdbc();
        dialect = database.dialect();
        catalog = database.catalog();
        key = polled.table.keyColumns();
        from = catalog.quote(polled.table.name()) + " t";
    }

    record Page(List<PolledRow> rows, boolean hasMore) {}

    /** The key breaks ties, so that rows with equal values can span pages. */
    List<Column> getColumnOrder() {
        Column column = Objects.requireNonNull(polled.column);
        return key.getFirst().equals(column)
                ? key
                : Stream.concat(Stream.of(column), key.stream()).toList();
    }

    List<Column> getKeyOrder() {
        return key;
    }

    /** Returns the rows in {@code (lowerBound, upperBound]}. An empty bound is unlimited. */
    Page readPage(List<Column> order, List<String> lowerBound, List<String> upperBound, boolean withImages) {
        Condition range = catalog.buildRange(order, lowerBound, upperBound);
        int size = polled.settings.batchSize();
        // The extra row shows whether there are more, and a duplicate of the last key.
        List<PolledRow> rows = queryRows(order, range, size + 1, withImages ? MAX_INLINE_IMAGE_BYTES : 0);
        checkNoDuplicates(rows.stream().map(PolledRow::key).toList());
        return new Page(rows.subList(0, Math.min(size, rows.size())), rows.size() > size);
    }

    /** The greatest position; empty if there are no rows. */
    List<String> readMaxPosition(List<Column> order) {
        String suffix = " ORDER BY " + joinColumnNames(order, " DESC") + " LIMIT 1";
        List<List<String>> rows = queryColumnsAsText(order, catalog.buildRange(order, List.of(), List.of()), suffix);
        return rows.isEmpty() ? List.of() : rows.getFirst();
    }

    /** Locks the first unlocked rows that match {@code condition}, and returns their keys. */
    List<List<String>> lockKeys(String condition) {
        String suffix = " ORDER BY %s LIMIT %s FOR UPDATE SKIP LOCKED"
                .formatted(joinColumnNames(key, ""), polled.settings.batchSize());
        List<List<String>> keys = queryColumnsAsText(key, new Condition(condition, List.of()), suffix);
        checkNoDuplicates(keys);
        return keys;
    }

    int updateRows(String assignment, String condition, List<List<String>> keys) {
        String prefix = "UPDATE " + from + " SET " + assignment + " WHERE " + condition + " AND ";
        return buildKeyConditions(keys).mapToInt(in -> in.update(jdbc, prefix)).sum();
    }

    boolean matchesCondition(List<String> rowKey, String condition) {
        return !queryColumnsAsText(key, buildKeyCondition(List.of(rowKey)), " AND " + condition)
                .isEmpty();
    }

    Set<List<String>> findExistingKeys(List<List<String>> keys) {
        Set<List<String>> found = new HashSet<>();
        buildKeyConditions(keys).forEach(keyCondition -> found.addAll(queryColumnsAsText(key, keyCondition, "")));
        return found;
    }

    /** The rows that have these keys, in the same order. */
    List<PolledRow> findRows(List<List<String>> keys) {
        Map<List<String>, PolledRow> found = findRows(keys, MAX_INLINE_IMAGE_BYTES);
        return keys.stream().map(found::get).filter(Objects::nonNull).toList();
    }

    /** Returns the first {@code rows} up to {@code BATCH_BYTES}, and at least one. */
    static List<PolledRow> limitByBytes(List<PolledRow> rows) {
        int count = 0;
        for (long bytes = 0; count < rows.size() && bytes < BATCH_BYTES; count++) {
            bytes += rows.get(count).size();
        }
        return rows.subList(0, count);
    }

    /** Loads the missing images. A row that is read again may be newer, and is omitted if it was deleted. */
    List<PolledRow> loadImages(List<PolledRow> rows) {
        Stream<PolledRow> missing = rows.stream().filter(row -> row.image() == null);
        Map<List<String>, PolledRow> found =
                findRows(missing.map(PolledRow::key).toList(), Integer.MAX_VALUE);
        return rows.stream()
                .map(row -> row.image() == null ? found.get(row.key()) : row)
                .filter(Objects::nonNull)
                .toList();
    }

    /** A row with a null key matches no range condition, and would be skipped silently. */
    void checkNoNullKeys() {
        String anyNull = key.stream()
                .filter(Column::nullable)
                .map(column -> catalog.qualifyColumn(column) + " IS NULL")
                .collect(joining(" OR "));
        String query = "SELECT 1 FROM " + from + " WHERE " + anyNull + " LIMIT 1";
        if (!anyNull.isEmpty() && !jdbc.queryForList(query).isEmpty()) {
            throw createKeyError("null");
        }
    }

    private Map<List<String>, PolledRow> findRows(List<List<String>> keys, int maxImageBytes) {
        return buildKeyConditions(keys)
                .flatMap(in -> queryRows(key, in, Integer.MAX_VALUE, maxImageBytes).stream())
                .collect(Collectors.toMap(PolledRow::key, row -> row, (_, last) -> last));
    }

    /** The inner LIMIT prevents subquery flattening, so each image is computed once. */
    private List<PolledRow> queryRows(List<Column> order, Condition where, int limit, int maxImageBytes) {
        int width = order.size();
        String sortColumns = joinByIndex(width, i -> catalog.qualifyColumn(order.get(i)) + " AS o" + i);
        String prefix = """
                SELECT %s, %s, octet_length(image), CASE WHEN octet_length(image) <= %s THEN image END FROM
                """.formatted(joinByIndex(width, i -> "p" + i), dialect.buildDigestSql("image"), maxImageBytes)
                + "(SELECT " + sortColumns + ", " + buildTextColumns(order) + ", "
                + catalog.buildRowSql(polled.table.columns(), "t") + " AS image FROM " + from + " WHERE ";
        String suffix = " ORDER BY %s LIMIT %s) r ORDER BY %s"
                .formatted(joinColumnNames(order, ""), limit, joinByIndex(width, i -> "o" + i));
        return where.query(jdbc, prefix, suffix, (row, _) -> {
            List<String> position = readTexts(row, width);
            byte[] hash = row.getBytes(width + 1);
            if (hash == null) {
                throw new OutboxException("A row of " + polled.table.name()
                        + " exceeds max_allowed_packet. Raise it, or exclude the large column.");
            }
            List<String> rowKey = position.subList(width - key.size(), width);
            return new PolledRow(position, rowKey, hash, row.getLong(width + 2), row.getString(width + 3));
        });
    }

    private List<List<String>> queryColumnsAsText(List<Column> columns, Condition where, String suffix) {
        String prefix = "SELECT " + buildTextColumns(columns) + " FROM " + from + " WHERE ";
        return where.query(jdbc, prefix, suffix, (row, _) -> readTexts(row, columns.size()));
    }

    private String buildTextColumns(List<Column> columns) {
        return joinByIndex(columns.size(), i -> catalog.buildTextSql(columns.get(i)) + " AS p" + i);
    }

    private List<String> readTexts(ResultSet row, int count) throws SQLException {
        List<String> texts = new ArrayList<>(count);
        for (int i = 1; i <= count; i++) {
            String text = row.getString(i);
            if (text == null) {
                throw createKeyError("null");
            }
            texts.add(text);
        }
        return texts;
    }

    private Stream<Condition> buildKeyConditions(List<List<String>> keys) {
        return keys.stream().gather(Gatherers.windowFixed(KEYS_PER_STATEMENT)).map(this::buildKeyCondition);
    }

    private Condition buildKeyCondition(List<List<String>> keys) {
        String tuple = key.stream().map(catalog::buildParameterSql).collect(joining(", ", "(", ")"));
        String sql = "(" + joinColumnNames(key, "") + ") IN (" + joinByIndex(keys.size(), _ -> tuple) + ")";
        return new Condition(sql, keys.stream().flatMap(List::stream).toList());
    }

    private void checkNoDuplicates(List<List<String>> keys) {
        if (new HashSet<>(keys).size() < keys.size()) {
            throw createKeyError("duplicated");
        }
    }

    private OutboxException createKeyError(String violation) {
        String reason = "is " + polled.table.key() + ", which is " + violation + " in " + polled.table.name();
        return polled.createError("key", reason + ". It must be unique and never null");
    }

    private String joinColumnNames(List<Column> columns, String suffix) {
        return joinByIndex(columns.size(), i -> catalog.qualifyColumn(columns.get(i)) + suffix);
    }

    private static String joinByIndex(int count, IntFunction<String> expression) {
        return IntStream.range(0, count).mapToObj(expression).collect(joining(", "));
    }
}
