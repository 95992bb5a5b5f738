package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.outbox.Listener;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.settings.Retention;
import io.outbox.testservers.DatabaseServer;
import io.outbox.testservers.Loopback;
import io.outbox.testservers.Product;
import io.outbox.testservers.TestDatabases;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;
import org.springframework.transaction.TransactionDefinition;

/** Galera, and {@code innodb_snapshot_isolation}, which the shared test server has switched on. */
@EnabledIf("isMariaDb")
class MariaDbTest {

    static boolean isMariaDb() {
        return TestDatabases.product() == Product.MARIADB;
    }

    @Test
    void eventsAreSentOnceWhenTwoSubscriptionsWriteTheSameHistory() {
        try (OutboxFixture fixture = new OutboxFixture(builder -> builder.retention(Retention.FOREVER))) {
            assertThat(fixture.jdbc.queryForObject("SELECT @@innodb_snapshot_isolation", Boolean.class))
                    .isTrue();
            List<String> received = new CopyOnWriteArrayList<>();
            fixture.outbox.listen(Listener.of("orders", "group", String.class, received::add));
            fixture.outbox.startRelay();
            String[] payloads = OutboxFixture.generateNumbers(400);

            Stream.of(payloads).forEach(payload -> fixture.commitEvents("k" + payload, payload));

            assertThat(fixture.drainQueue()).containsExactlyInAnyOrder(payloads);
            waitUntil(() -> assertThat(received).containsExactlyInAnyOrder(payloads));
        }
    }

    @Test
    void inboxAndCancelSeeChangesThatAreNewerThanTheSnapshot() {
        try (OutboxFixture fixture = new OutboxFixture()) {
            OutboxEvent delayed =
                    OutboxEvent.to("orders").deliverAt(Instant.now().plusSeconds(3600));
            UUID id = fixture.transactionTemplate.execute(_ -> fixture.publisher.publish(delayed));

            fixture.runInTransaction(() -> {
                assertThat(fixture.countRows("io_outbox.outbox_delayed")).isOne();
                fixture.runInTransaction(TransactionDefinition.PROPAGATION_REQUIRES_NEW, _ -> {
                    assertThat(fixture.outbox.inbox().once("consumer", "id", () -> {}))
                            .isTrue();
                    assertThat(fixture.publisher.cancel(id)).isTrue();
                });

                assertThat(fixture.outbox.inbox().once("consumer", "id", () -> {}))
                        .isFalse();
                assertThat(fixture.publisher.cancel(id)).isFalse();
            });
        }
    }

    @Test
    void listenerReceivesAndPublishesEventsOnGalera() {
        Path provider = Path.of("/usr/lib/galera/libgalera_smm.so");
        assumeTrue(Files.exists(provider), "Galera is not installed");
        String address = Loopback.HOST + ":" + Loopback.allocatePort();
        Map<String, String> settings = Map.of(
                "wsrep_on", "ON",
                "wsrep_provider", provider.toString(),
                "wsrep_cluster_address", "gcomm://",
                "wsrep_node_address", address,
                "wsrep_provider_options", "gcache.size=16M;gmcast.listen_addr=tcp://" + address,
                "binlog_format", "ROW",
                "innodb_autoinc_lock_mode", "2");
        try (DatabaseServer server = Product.MARIADB.start(settings);
                OutboxFixture fixture = new OutboxFixture(server.newDatabase(), _ -> {}, builder -> builder)) {
            fixture.outbox.listen(Listener.of(
                    "orders",
                    "group",
                    String.class,
                    payload -> fixture.publisher.publish("invoices", "invoice", payload)));
            fixture.outbox.startRelay();
            String[] payloads = OutboxFixture.generateNumbers(42);

            Stream.of(payloads).forEach(payload -> fixture.commitEvents("k", payload));

            waitUntil(() -> assertThat(fixture.sink.getPayloads("invoice")).containsExactly(payloads));
        }
    }
}
