package io.outbox.examples.demo;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;

class FlinkSqlTest {

    private static final String VIEW = "SELECT product, count(*), sum(price) FROM orders GROUP BY product";

    /** Flink's own servers would listen on every interface. */
    private static final Map<String, String> SETTINGS = Map.of(
            "rest.bind-address", "127.0.0.1",
            "jobmanager.bind-host", "127.0.0.1",
            "taskmanager.bind-host", "127.0.0.1",
            "taskmanager.host", "127.0.0.1",
            "parallelism.default", "1",
            "table.exec.source.cdc-events-duplicate", "true");

    @Test
    void flinkAggregateOfTopicEqualsAggregateOfTable() throws Exception {
        Database database = TestDatabases.newDatabase();
        OrdersDemo demo = new OrdersDemo(TestDatabases.product(), database, KafkaCluster.shared());
        assertThat(demo.run()).matches(CountComparison::matches);

        TableEnvironment flink = TableEnvironment.create(EnvironmentSettings.newInstance()
                .withConfiguration(Configuration.fromMap(SETTINGS))
                .build());
        flink.executeSql("""
                CREATE TABLE orders (id BIGINT, product STRING, price DECIMAL(8, 2), PRIMARY KEY (id) NOT ENFORCED) WITH (
                    'connector' = 'kafka', 'topic' = '%s', 'properties.bootstrap.servers' = '%s',
                    'scan.startup.mode' = 'earliest-offset', 'scan.bounded.mode' = 'latest-offset', 'format' = 'debezium-json')
                """.formatted(demo.topic, KafkaCluster.shared().bootstrapServers()));
        Map<String, Totals> view = new HashMap<>();
        try (CloseableIterator<Row> changes = flink.executeSql(VIEW).collect()) {
            changes.forEachRemaining(row -> view.compute(
                    row.getFieldAs(0),
                    (_, _) -> row.getKind() == RowKind.DELETE || row.getKind() == RowKind.UPDATE_BEFORE
                            ? null
                            : new Totals(row.getFieldAs(1), row.getFieldAs(2))));
        }

        Map<String, Totals> table = new HashMap<>();
        new JdbcTemplate(database.dataSource()).query(VIEW, row -> {
            table.put(row.getString(1), new Totals(row.getLong(2), row.getBigDecimal(3)));
        });
        assertThat(view).hasSize(5).isEqualTo(table);
    }

    private record Totals(Long orders, BigDecimal revenue) {}
}
