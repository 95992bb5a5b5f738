package io.outbox.examples.demo;

import io.outbox.OutboxAdmin;
import io.outbox.examples.shop.OrderPlaced;
import io.outbox.examples.shop.Orders;
import io.outbox.examples.shop.ShopApplication;
import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.KafkaServer;
import io.outbox.testservers.PostgresServer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.boot.Banner;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.DataClassRowMapper;
import org.springframework.jdbc.core.simple.JdbcClient;
import tools.jackson.databind.json.JsonMapper;

/** Runs two instances of the shop under load, and compares its orders with the topic. */
final class ShopDemo {
    private static final Duration TIMEOUT = Duration.ofMinutes(1);

    private final Database database;
    private final KafkaServer kafka;

    private ShopDemo(Database database, KafkaServer kafka) {
        this.database = database;
        this.kafka = kafka;
    }

    static void main() throws InterruptedException {
        System.out.println("Starting PostgreSQL and Kafka on loopback");
        DeliveryReport report;
        try (var postgres = PostgresServer.start();
                var kafka = KafkaCluster.start(1, Map.of())) {
            report = new ShopDemo(postgres.newDatabase(), kafka).run();
        }
        // After the servers have stopped, so that no log line can follow it.
        System.out.println(report.formatSummary());
        System.exit(report.isSuccessful() ? 0 : 1);
    }

    private DeliveryReport run() throws InterruptedException {
        kafka.createTopic(Orders.TOPIC, 4);
        System.out.println("Starting two instances of the shop, each with a relay");
        try (var first = startShop();
                var second = startShop()) {
            System.out.printf(
                    "Placing %d orders for %d customers from %d threads%n",
                    OrderWorkload.ORDER_COUNT, OrderWorkload.CUSTOMER_COUNT, OrderWorkload.THREAD_COUNT);
            new OrderWorkload().placeOrders(List.of(first.getBean(Orders.class), second.getBean(Orders.class)));
            awaitEmptyQueue(first.getBean(OutboxAdmin.class));
        }
        verifyRevenue();
        System.out.println("Reading the topic with a plain consumer, and comparing it with the table of orders");
        return DeliveryReport.of(readCommittedOrders(), readReceivedOrders());
    }

    private ConfigurableApplicationContext startShop() {
        return new SpringApplicationBuilder(ShopApplication.class)
                .bannerMode(Banner.Mode.OFF)
                .logStartupInfo(false)
                .run(
                        "--spring.datasource.url=" + database.url(),
                        "--spring.datasource.username=" + database.user(),
                        "--spring.datasource.password=" + database.password(),
                        "--spring.kafka.bootstrap-servers=" + kafka.bootstrapServers());
    }

    /** Returns normally on timeout; events that are still queued then count as lost. */
    private static void awaitEmptyQueue(OutboxAdmin admin) throws InterruptedException {
        Instant deadline = Instant.now().plus(TIMEOUT);
        while (admin.backlog().stream().anyMatch(backlog -> backlog.queued() + backlog.held() > 0)
                && Instant.now().isBefore(deadline)) {
            Thread.sleep(100);
        }
    }

    private void verifyRevenue() {
        JdbcClient jdbc = JdbcClient.create(database.dataSource());
        long expectedCents = jdbc.sql("SELECT coalesce(sum(cents), 0) FROM customer_order")
                .query(Long.class)
                .single();
        long actualCents = jdbc.sql("SELECT coalesce(sum(cents), 0) FROM revenue")
                .query(Long.class)
                .single();
        if (actualCents != expectedCents) {
            throw new IllegalStateException("Revenue mismatch: expected=" + expectedCents + ", actual=" + actualCents);
        }
        System.out.println("The listener's revenue equals the sum of the orders: " + actualCents + " cents");
    }

    private Set<OrderPlaced> readCommittedOrders() {
        return JdbcClient.create(database.dataSource())
                .sql("SELECT id AS order_id, customer, number, cents FROM customer_order")
                .query(new DataClassRowMapper<>(OrderPlaced.class))
                .set();
    }

    private List<OrderPlaced> readReceivedOrders() {
        return kafka.readAll(Orders.TOPIC).stream()
                .map(record -> JsonMapper.shared().readValue(record.value(), OrderPlaced.class))
                .toList();
    }
}
