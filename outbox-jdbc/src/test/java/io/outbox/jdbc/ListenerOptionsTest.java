package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.Backlog;
import io.outbox.HeldEvent;
import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.support.TransactionSynchronizationManager;

class ListenerOptionsTest {

    @AutoClose
    private final OutboxFixture fixture = new OutboxFixture();

    @Test
    void nonTransactionalCallsRunConcurrentlyOnVirtualThreads() {
        int concurrency = 40;
        CountDownLatch startedCalls = new CountDownLatch(concurrency);
        List<String> observations = new CopyOnWriteArrayList<>();
        fixture.outbox.listen(Listener.of("orders", "mail", String.class, _ -> {
                    startedCalls.countDown();
                    startedCalls.await();
                    observations.add("virtual=" + Thread.currentThread().isVirtual() + ", transaction="
                            + TransactionSynchronizationManager.isActualTransactionActive());
                })
                .transactional(false)
                .concurrency(concurrency));
        fixture.runInTransaction(() -> {
            for (String key : OutboxFixture.generateNumbers(concurrency)) {
                fixture.publisher.publish("orders", key, key);
            }
        });

        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(observations).hasSize(concurrency).containsOnly("virtual=true, transaction=false"));
    }

    @Test
    void nonTransactionalCallRunsInsideDecorator() {
        ScopedValue<String> tenant = ScopedValue.newInstance();
        List<String> tenants = new CopyOnWriteArrayList<>();
        Outbox instance = fixture.createInstance(builder ->
                builder.around(task -> () -> ScopedValue.where(tenant, "acme").run(task)));
        instance.listen(Listener.of("orders", "mail", String.class, _ -> tenants.add(tenant.orElse("none")))
                .transactional(false));
        fixture.commitEvents("key", "payload");

        instance.startRelay();

        waitUntil(() -> assertThat(tenants).containsExactly("acme"));
    }

    @Test
    void nonTransactionalBatchListenerIsRejected() {
        assertThatThrownBy(() -> fixture.outbox.listen(Listener.ofBatches("orders", "mail", String.class, _ -> {})
                        .transactional(false)))
                .hasMessageContainingAll("mail:orders", "cannot receive a batch");
    }

    @Test
    void renamedGroupContinuesSubscriptionAndSharesItWithOldName() {
        SideEffectLog log = new SideEffectLog(fixture);
        Listener<String> renamed = Listener.of(
                        "orders", "invoicing", String.class, payload -> log.addEntry("billing", payload))
                .previousGroups("billing");
        fixture.outbox.listen(log.createListener("billing"));
        fixture.commitEvents("key", "1");

        Outbox upgraded =
                fixture.createInstance(builder -> builder.subscribe("orders", "invoicing", Set.of("billing")));
        upgraded.listen(renamed);
        Outbox restarted = fixture.createInstance(builder -> builder.subscribe("orders", "billing"));
        restarted.listen(log.createListener("billing"));
        fixture.commitEvents("key", "2");
        assertThat(fixture.admin.backlog())
                .map(Backlog::subscription)
                .containsExactly(OutboxAdmin.BROKER, "invoicing:orders");
        List.of(fixture.outbox, upgraded, restarted).forEach(Outbox::startRelay);

        log.awaitEntries("billing", "1", "2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void timeoutAndMaxAttemptsApplyToOneGroup(boolean transactional) {
        fixture.outbox.listen(Listener.of("orders", "slow", String.class, _ -> new CountDownLatch(1).await())
                .transactional(transactional)
                .timeout(Duration.ofMillis(100))
                .maxAttempts(1));
        fixture.outbox.listen(Listener.of("orders", "failing", String.class, _ -> {
            throw new IllegalStateException("invalid order");
        }));
        fixture.commitEvents("key", "payload");

        fixture.outbox.startRelay();

        waitUntil(() -> {
            assertThat(fixture.admin.dead("slow:orders", null, 1).events())
                    .singleElement()
                    .satisfies(dead -> {
                        assertThat(dead.attempts()).isEqualTo(1);
                        assertThat(dead.error()).contains("100 ms");
                    });
            assertThat(fixture.admin.dead("failing:orders", null, 1).events())
                    .map(HeldEvent::attempts)
                    .containsExactly(OutboxFixture.FAST_RETRY.maxAttempts());
        });
    }
}
