package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.ContextPropagator;
import io.outbox.HeldEvent;
import io.outbox.Listener;
import io.outbox.OutboxEvent;
import io.outbox.OutboxException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

class ContextPropagationTest {

    private static final ScopedValue<String> TENANT = ScopedValue.newInstance();
    private static final ThreadLocal<String> USER = new ThreadLocal<>();

    @AutoClose
    private final OutboxFixture fixture =
            new OutboxFixture(builder -> builder.contextPropagator(ContextPropagator.of("tenant", TENANT))
                    .contextPropagator(ContextPropagator.of("user", USER::get, USER::set)));

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void listenerRunsInPublisherContext(boolean transactional) {
        List<String> contexts = new CopyOnWriteArrayList<>();
        fixture.outbox.listen(Listener.of(
                        "orders", "billing", String.class, _ -> contexts.add(TENANT.orElse("none") + "/" + USER.get()))
                .transactional(transactional));
        USER.set("ada");
        try {
            commitEventsAs("acme", "1");
        } finally {
            USER.remove();
        }
        fixture.commitEvents("key", "2");
        ScopedValue.where(TENANT, "acme")
                .run(() -> fixture.runInTransaction(() -> fixture.publisher.publish(OutboxEvent.to("orders")
                        .key("key")
                        .header("tenant", "explicit")
                        .payload("3"))));

        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(contexts).containsExactly("acme/ada", "none/null", "explicit/null"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void transactionBeginsInContextAndNeverMixesContexts(boolean batch) {
        ThreadLocal<String> tenantAtBegin = new ThreadLocal<>();
        fixture.transactionManager.addListener(new TransactionExecutionListener() {
            @Override
            public void beforeBegin(TransactionExecution transaction) {
                tenantAtBegin.set(TENANT.orElse("none"));
            }
        });
        SideEffectLog log = new SideEffectLog(fixture);
        fixture.outbox.listen(
                new Listener<String>(
                        "orders",
                        "billing",
                        String.class,
                        batch,
                        events -> events.forEach(
                                event -> log.addEntry("billing", tenantAtBegin.get() + " " + event.payload()))),
                fixture.transactionManager);
        commitEventsAs("acme", "1", "2");
        commitEventsAs("globex", "3");
        commitEventsAs("acme", "4");

        fixture.outbox.startRelay();

        log.awaitEntries("billing", "acme 1", "acme 2", "globex 3", "acme 4");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void propagatorFailureHoldsOnlyItsKey(boolean transactional) {
        Outbox instance = fixture.createInstance(builder -> builder.contextPropagator(new ContextPropagator() {
            @Override
            public Set<String> getHeaderNames() {
                return Set.of("tenant");
            }

            @Override
            public Map<String, String> captureContext() {
                return Map.of();
            }

            @Override
            public void runInContext(Map<String, String> context, Runnable task) {
                switch (context.get("tenant")) {
                    case "unknown" -> throw new IllegalArgumentException("unknown tenant");
                    case "skipped" -> {}
                    default -> task.run();
                }
            }
        }));
        SideEffectLog log = new SideEffectLog(fixture);
        instance.listen(log.createListener("billing").transactional(transactional));
        for (String tenant : List.of("unknown", "skipped", "acme")) {
            ScopedValue.where(TENANT, tenant).run(() -> fixture.commitEvents(tenant, tenant));
        }

        instance.startRelay();

        waitUntil(
                () -> assertThat(fixture.admin.dead("billing:orders", null, 10).events())
                        .map(HeldEvent::error)
                        .satisfiesExactlyInAnyOrder(
                                error -> assertThat(error).contains("unknown tenant"),
                                error -> assertThat(error).contains("without completing the task")));
        log.awaitEntries("billing", "acme");
    }

    @ParameterizedTest
    @ValueSource(strings = {"id", "type", "tenant"})
    void reservedOrDuplicateHeaderNameIsRejected(String headerName) {
        assertThatThrownBy(() -> fixture.createInstance(
                        builder -> builder.contextPropagator(ContextPropagator.of("tenant", TENANT))
                                .contextPropagator(ContextPropagator.of(headerName, TENANT))))
                .isInstanceOf(OutboxException.class)
                .hasMessageContaining("\"" + headerName + "\"");
    }

    private void commitEventsAs(String tenant, String... payloads) {
        ScopedValue.where(TENANT, tenant).run(() -> fixture.commitEvents("key", payloads));
    }
}
