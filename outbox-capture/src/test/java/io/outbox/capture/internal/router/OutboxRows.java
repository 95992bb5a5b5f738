package io.outbox.capture.internal.router;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.testservers.TestDatabases;
import java.util.List;
import java.util.UUID;
import org.springframework.jdbc.core.JdbcTemplate;

/** An outbox table with a column of each common type, and rows that are awkward to route. */
final class OutboxRows {

    static final List<String> COLUMNS = List.of(
            "id",
            "type",
            "payload",
            "doc",
            "body",
            "data",
            "seq",
            "part",
            "small",
            "created",
            "created3",
            "zoned",
            "day",
            "amount",
            "flag",
            "ratio",
            "tenant",
            "required",
            "state");

    private static final List<String> JSON = List.of(
            "{\"id\": 1, \"name\": \"Zoë 😀 \\\"q\\\" \\\\ \\n\", \"price\": 12.50, \"big\": 12345678901, \"ok\": true}",
            "{\"b\":{\"none\":null,\"deep\":{\"x\":[1,2]}},\"a\":null,\"empty\":[],\"object\":{}}",
            "{\"lines\":[{\"n\":1},{\"n\":2,\"note\":\"x\"},{\"n\":null,\"tags\":[\"a\"]}],\"grid\":[[1],[2,3]]}",
            "{\"mixed\":[1,\"a\"]}",
            "{\"numbers\":[1,1.5]}",
            "{\"widths\":[1,12345678901]}",
            "{\"gaps\":[null,1,null],\"lists\":[[],[1]]}",
            "{\"nulls\":[null]}",
            "{\"huge\":123456789012345678901234567890,\"tiny\":1e-7,\"whole\":1.0}",
            "{\"ratios\":[0.001,0.0001,1234567.89,12345678.91,1e14,1e15,1e22,1.5e-20,-0.0],\"k\\u001f/\":\"\\u0001\\u007f\\t\\b\\u2028\"}",
            " {\"padded\": 1}\n",
            "[{\"a\":1}]",
            "[]",
            "{}",
            "\"text\"",
            "17 ");
    private static final List<String> TEXTS =
            List.of("", "  ", "not JSON", "{broken", "{\"a\":1} trailing", "{\"a\":1,\"a\":\"twice\"}");

    private OutboxRows() {}

    static void createTable(JdbcTemplate jdbc) {
        String specificColumns = TestDatabases.isPostgreSql()
                ? "id uuid PRIMARY KEY, payload jsonb, data bytea, created timestamp, created3 timestamp(3), zoned timestamptz, state state"
                : "id binary(16) PRIMARY KEY, payload json, data blob, created datetime(6), created3 datetime(3), zoned timestamp(6) NULL,"
                        + " state enum('NEW', 'OLD')";
        if (TestDatabases.isPostgreSql()) {
            jdbc.execute("CREATE TYPE state AS ENUM ('NEW', 'OLD')");
        }
        jdbc.execute("CREATE TABLE outboxevent (" + specificColumns + """
                , aggregatetype varchar(255) NOT NULL, aggregateid varchar(255), type varchar(255) NOT NULL, doc json, body text,
                seq bigint NOT NULL, part int, small smallint, day date, amount decimal(12, 2), flag boolean, ratio double precision,
                tenant varchar(20) DEFAULT 'acme', required int NOT NULL DEFAULT 7)""");
    }

    /** Returns the row count. */
    static int insertRows(JdbcTemplate jdbc) {
        boolean postgres = TestDatabases.isPostgreSql();
        String insert = """
                INSERT INTO outboxevent (id, aggregatetype, aggregateid, type, payload, doc, body, data, seq, part)
                VALUES (%s, ?, ?, 'Placed', %s, %s, ?, ?, ?, ?)
                """.formatted(
                        postgres ? "?::uuid" : "UNHEX(REPLACE(?, '-', ''))",
                        postgres ? "?::jsonb" : "?",
                        postgres ? "?::json" : "?");
        int count = 0;
        for (String json : JSON) {
            jdbc.update(
                    insert,
                    createId(++count),
                    count % 2 == 0 ? "order" : "Customer",
                    "kéy " + count,
                    json,
                    json,
                    json,
                    json.getBytes(UTF_8),
                    count,
                    count % 3);
        }
        for (String text : TEXTS) {
            jdbc.update(
                    insert,
                    createId(++count),
                    "order",
                    text,
                    null,
                    null,
                    text,
                    text.isEmpty() ? new byte[0] : new byte[] {0, -1, -5},
                    count,
                    null);
        }
        jdbc.update(insert, createId(++count), "order", null, null, null, null, null, Long.MAX_VALUE, null);
        String id = postgres ? "?::uuid" : "UNHEX(REPLACE(?, '-', ''))";
        jdbc.update("""
                INSERT INTO outboxevent (id, aggregatetype, aggregateid, type, payload, seq, part, small, created, created3, zoned, day,
                                         amount, flag, ratio, tenant, required, state)
                VALUES (%s, 'order', '42', 'Paid', '{"a":1}', -5, 2, -3, '2024-02-29 13:14:15.123456', '2024-02-29 13:14:15.120',
                        '2024-02-29 13:14:15.123400', '2024-02-29', -12.50, true, 0.1, NULL, 9, 'OLD')
                """.formatted(id), createId(++count));
        return count;
    }

    private static String createId(int number) {
        return new UUID(0xfedcba9876543210L, number).toString();
    }
}
