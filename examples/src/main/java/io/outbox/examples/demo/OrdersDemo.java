package io.outbox.examples.demo;

import io.outbox.examples.orders.OrdersApplication;
import io.outbox.examples.orders.ProductCounts;
import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.KafkaServer;
import io.outbox.testservers.Product;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Changes orders with plain SQL, and compares counts derived from Kafka with the table. */
final class OrdersDemo {

    private static final List<String> PRODUCTS = List.of("anvil", "bucket", "candle", "drum", "easel");
    private static final int INITIAL_ROW_COUNT = 1_000;

    final String topic;
    private final String table;
    private final Database database;
    private final KafkaServer kafka;

    OrdersDemo(Product product, Database database, KafkaServer kafka) {
        this.database = database;
        this.kafka = kafka;
        table = (product == Product.POSTGRESQL ? "public" : database.name()) + ".orders";
        topic = "cdc." + table;
    }

    /** The optional argument is the database product. */
    static void main(String[] arguments) throws InterruptedException {
        String name = arguments.length == 0 ? "postgresql" : arguments[0];
        Product product = Product.valueOf(name.toUpperCase(Locale.ROOT));
        System.out.println("Starting " + name + " and Kafka on loopback");
        CountComparison comparison;
        try (var server = product.start();
                var kafka = KafkaCluster.start(1, Map.of())) {
            comparison = new OrdersDemo(product, server.newDatabase(), kafka).run();
        }
        CountComparison.printAndExit(List.of(comparison));
    }

    CountComparison run() throws InterruptedException {
        kafka.createTopic(topic, 4);
        database.execute(
                "CREATE TABLE orders (id serial PRIMARY KEY, product varchar(20) NOT NULL, price decimal(8, 2) NOT NULL)");
        database.execute(IntStream.range(0, INITIAL_ROW_COUNT)
                .mapToObj(n -> "('%s', 9.95)".formatted(PRODUCTS.get(n % PRODUCTS.size())))
                .collect(Collectors.joining(", ", "INSERT INTO orders (product, price) VALUES ", "")));

        System.out.printf("Capturing a table that has %d orders already%n", INITIAL_ROW_COUNT);
        try (var application = CaptureApplication.start(
                        OrdersApplication.builder(),
                        database,
                        "--spring.kafka.bootstrap-servers=" + kafka.bootstrapServers(),
                        "--outbox.capture.tables=" + table);
                var counts = new ProductCounts(kafka.bootstrapServers(), topic)) {
            System.out.printf(
                    "Running %d transactions of plain SQL in each of %d threads%n",
                    SqlWorkload.TRANSACTIONS_PER_THREAD, SqlWorkload.THREAD_COUNT);
            CompletableFuture<Void> workload =
                    SqlWorkload.runTransactions(database, (_, random) -> createStatement(random));
            while (!workload.isDone()) {
                Thread.sleep(Duration.ofMillis(500));
                System.out.println("  live: " + counts.consumeToEnd());
            }
            workload.join();
            application.awaitDelivery();
            return new CountComparison(
                    "Orders by product",
                    counts.consumeToEnd(),
                    application.queryCounts("SELECT product, count(*) FROM orders GROUP BY product"));
        }
    }

    private static String createStatement(Random random) {
        String product = PRODUCTS.get(random.nextInt(PRODUCTS.size()));
        int order = random.nextInt(INITIAL_ROW_COUNT + 500);
        return switch (random.nextInt(5)) {
            case 0 -> "DELETE FROM orders WHERE id = " + order;
            case 1, 2 -> "UPDATE orders SET product = '%s' WHERE id = %d".formatted(product, order);
            default ->
                "INSERT INTO orders (product, price) VALUES ('%s', %d.50)".formatted(product, random.nextInt(100));
        };
    }
}
