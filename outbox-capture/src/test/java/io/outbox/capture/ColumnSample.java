package io.outbox.capture;

import io.outbox.testservers.Product;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A column's type, and a value for it in SQL. */
record ColumnSample(String type, String value) {

    private static final String COMMON = """
            smallint | -32768
            int | 2147483647
            bigint | -9223372036854775807
            decimal(12, 3) | -123456789.120
            decimal(38, 0) | 12345678901234567890123456789012345678
            decimal(12, 9) | 0.000000001
            double precision | 0.1
            double precision | 1.2345678901234567e300
            varchar(40) | 'a "b" / é 😀'
            text | ''
            text | '{"a": 1}'
            char(4) | 'ab'
            date | '1969-12-31'
            date | '9999-12-31'
            time(6) | '23:59:59.999999'
            time(3) | '01:02:03.450'
            bit(1) | b'1'
            bit(10) | b'1000000011'
            """;

    private static final String POSTGRESQL = """
            boolean | true
            real | 0.1
            real | 'NaN'
            double precision | '-Infinity'
            numeric | 12.3400
            numeric | 1200
            money | -1234.56
            bytea | '\\x00ff10'
            uuid | 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'
            json | '{"b":  1.10, "a": [null]}'
            jsonb | '{"b": 1.10, "a": "é"}'
            jsonb | '"text"'
            xml | '<a>b</a>'
            timestamp | '1969-12-31 23:59:59.999999'
            timestamp(3) | '2020-02-29 01:02:03.456'
            timestamp | 'infinity'
            timestamp | '-infinity'
            timestamp(3) | 'infinity'
            timestamptz | '-infinity'
            timestamp(3) | '-infinity'
            interval | '-1 year -1 mon +1 day -100:00:00.5'
            interval | '0'
            timestamptz | '2020-02-29 01:02:03.450+05:45'
            timestamptz(0) | '2020-02-29 01:02:03+00'
            timetz | '01:02:03.5+02'
            interval | '1 year 2 months -3 days 04:05:06.789'
            inet | '192.0.2.1/24'
            macaddr | '08:00:2b:01:02:03'
            int4range | '[1,5)'
            mood | 'glad'
            positive | 5
            int[] | '{1,NULL,3}'
            text[] | '{a,"b c"}'
            numeric(5, 2)[] | '{1.50}'
            uuid[] | '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}'
            date[] | '{2020-01-01}'
            jsonb[] | ARRAY['{"a": 1}'::jsonb]
            """;

    private static final String MYSQL = """
            tinyint | -128
            bigint unsigned | 9223372036854775807
            int unsigned | 4294967295
            mediumint | -5
            float | 0.1
            year | 2024
            datetime | '1969-12-31 23:59:59'
            datetime(6) | '2020-02-29 01:02:03.456789'
            timestamp(3) NULL | '2020-02-29 01:02:03.456'
            timestamp NULL | '2020-02-29 01:02:03'
            time | '-100:00:01'
            varbinary(9) | x'00ff10'
            binary(4) | x'01'
            blob | x'00ff10'
            json | '[[true]]'
            enum('sad', 'glad') | 'glad'
            set('a', 'b', 'c') | 'c,a'
            varchar(9) CHARACTER SET latin1 | 'é'
            """;

    private static final String DIFFERENT_ON_POSTGRESQL = """
            numeric | 'NaN' | "NaN" for "NAN"
            date | 'infinity' | 2147483647 for 2146033979
            jsonb | 'null' | null for "null"
            point | '(1,2)' | "(1,2)" for {"x":1.0,"y":2.0,"wkb":"AQEAAAAAAAAAAADwPwAAAAAAAABA","srid":null}
            pair | ROW(1, 'x') | "{\\"a\\":1,\\"b\\":\\"x\\"}" for null
            int[][] | '{{1},{2}}' | [[1],[2]] for [null,null]
            """;

    private static final String DIFFERENT_ON_MYSQL = """
            bigint unsigned | 18446744073709551615 | "18446744073709551615" for -1
            point | POINT(1, 2) | "AAAAAAEBAAAAAAAAAAAA8D8AAAAAAAAAQA==" for {"x":1.0,"y":2.0,"wkb":"AQEAAAAAAAAAAADwPwAAAAAAAABA","srid":null}
            """;

    static List<ColumnSample> listIdenticalSamples(Product product) {
        return (COMMON + (product == Product.POSTGRESQL ? POSTGRESQL : MYSQL))
                .lines()
                .map(line -> line.split(" \\| ", -1))
                .map(fields -> new ColumnSample(fields[0], fields[1]))
                .toList();
    }

    /** Each with our value and Debezium's. */
    static Map<ColumnSample, String> listDifferentSamples(Product product) {
        Map<ColumnSample, String> samples = new LinkedHashMap<>();
        (product == Product.POSTGRESQL ? DIFFERENT_ON_POSTGRESQL : DIFFERENT_ON_MYSQL)
                .lines()
                .map(line -> line.split(" \\| ", -1))
                .forEach(fields -> samples.put(new ColumnSample(fields[0], fields[1]), fields[2]));
        return samples;
    }
}
