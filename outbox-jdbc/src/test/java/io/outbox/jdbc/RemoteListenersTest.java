package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.generateNumbers;
import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.Backlog;
import io.outbox.Listener;
import io.outbox.ReceivedEvent;
import java.net.ConnectException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Listeners with {@code transactional = false}. */
class RemoteListenersTest {

    private static final String MAIL = "mail:orders";

    @AutoClose
    private final OutboxFixture fixture = new OutboxFixture();

    private final Map<String, List<String>> callsByKey = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> release = new CompletableFuture<>();

    @AfterEach
    void releaseSlowCalls() {
        release.complete(null);
    }

    @Test
    void callsRunConcurrentlyOnVirtualThreadsUpToTheLimitAndInOrderForEachKey() {
        AtomicInteger runningCount = new AtomicInteger();
        AtomicInteger maxRunningCount = new AtomicInteger();
        fixture.outbox.listen(createListener(_ -> {
                    assertThat(Thread.currentThread().isVirtual()).isTrue();
                    assertThat(TransactionSynchronizationManager.isActualTransactionActive())
                            .isFalse();
                    if (maxRunningCount.accumulateAndGet(runningCount.incrementAndGet(), Math::max) == 50) {
                        release.complete(null);
                    }
                    release.join();
                    Thread.sleep(2);
                    runningCount.decrementAndGet();
                })
                .concurrency(50));
        commitEvents(200, 5);
        fixture.outbox.startRelay();

        awaitEmptyBacklog();

        assertThat(maxRunningCount).as("more than the pool's connections").hasValue(50);
        assertThat(callsByKey)
                .hasSize(200)
                .allSatisfy((_, calls) -> assertThat(calls).containsExactly(generateNumbers(5)));
    }

    @Test
    void aFailureRepeatsNoOtherCall() {
        AtomicInteger failureCount = new AtomicInteger();
        fixture.outbox.listen(createListener(event -> {
            if (event.key().equals("key7") && event.payload().equals("1") && failureCount.incrementAndGet() <= 2) {
                throw new IllegalStateException("rejected");
            }
        }));
        commitEvents(100, 3);
        fixture.outbox.startRelay();

        awaitEmptyBacklog();

        assertThat(callsByKey.remove("key7")).containsExactly("0", "1", "1", "1", "2");
        assertThat(callsByKey)
                .hasSize(99)
                .allSatisfy((_, calls) -> assertThat(calls).containsExactly(generateNumbers(3)));
    }

    @Test
    void aSlowKeyStopsNeitherItsLaneNorIsCalledByAnotherInstance() {
        for (Outbox instance : List.of(fixture.outbox, fixture.createInstance(builder -> builder))) {
            instance.listen(createListener(event -> {
                        if (event.key().equals("slow")) {
                            release.join();
                        }
                    })
                    .timeout(Duration.ofMinutes(10)));
            instance.startRelay();
        }
        fixture.commitEvents("slow", "0", "1");
        waitUntil(() -> assertThat(callsByKey).containsKey("slow"));

        commitEvents(100, 2);

        waitUntil(() -> assertThat(
                        callsByKey.values().stream().mapToInt(List::size).sum())
                .isEqualTo(201));
        assertThat(callsByKey.get("slow")).containsExactly("0");
        release.complete(null);
        awaitEmptyBacklog();
        assertThat(callsByKey.get("slow")).containsExactly("0", "1");
    }

    @Test
    void callsThatAreAllSlowStillRunConcurrentlyAndOnce() {
        fixture.outbox.listen(createListener(_ -> Thread.sleep(700)).concurrency(100));
        commitEvents(150, 2);
        fixture.outbox.startRelay();

        awaitEmptyBacklog();

        assertThat(callsByKey)
                .hasSize(150)
                .allSatisfy((_, calls) -> assertThat(calls).containsExactly("0", "1"));
    }

    @Test
    void aHungCallTimesOutAndItsKeyIsNotCalledUntilItReturns() {
        fixture.outbox.listen(createListener(event -> {
                    if (event.key().equals("hung")) {
                        release.join();
                    }
                })
                .concurrency(1)
                .timeout(Duration.ofMillis(300))
                .maxAttempts(1000));
        fixture.commitEvents("hung", "0", "1");
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(fixture.admin.held(MAIL, null, 10).events())
                .singleElement()
                .satisfies(held -> {
                    assertThat(held.attempts()).isOne();
                    assertThat(held.error()).contains("has timed out, and is still running");
                }));

        commitEvents(5, 1);

        waitUntil(() -> assertThat(callsByKey).hasSize(6));
        assertThat(callsByKey.get("hung")).containsExactly("0");
        release.complete(null);
        awaitEmptyBacklog();
        assertThat(callsByKey.get("hung")).containsExactly("0", "0", "1");
    }

    @Test
    void anOutageCountsNoAttemptAndIsProbedWithFewCalls() {
        fixture.outbox.listen(createListener(_ -> {
                    if (!release.isDone()) {
                        throw new ConnectException("Connection refused");
                    }
                })
                .concurrency(10)
                .maxAttempts(1));
        commitEvents(1000, 1);
        fixture.outbox.startRelay();

        waitUntil(() -> assertThat(callsByKey.values()).anyMatch(calls -> calls.size() >= 2));
        assertThat(fixture.outbox.status().outages()).containsKey(MAIL);
        assertThat(callsByKey).hasSizeLessThan(200);
        release.complete(null);

        awaitEmptyBacklog();
        assertThat(callsByKey).hasSize(1000);
    }

    private Listener<String> createListener(Listener.Handler<ReceivedEvent<String>> handler) {
        return Listener.ofEvents("orders", "mail", String.class, event -> {
                    callsByKey
                            .computeIfAbsent(event.key(), _ -> new CopyOnWriteArrayList<>())
                            .add(event.payload());
                    handler.handle(event);
                })
                .transactional(false);
    }

    private void commitEvents(int keyCount, int eventsPerKey) {
        fixture.runInTransaction(() -> IntStream.range(0, keyCount * eventsPerKey)
                .forEach(i -> fixture.publisher.publish("orders", "key" + i % keyCount, String.valueOf(i / keyCount))));
    }

    private void awaitEmptyBacklog() {
        waitUntil(() -> assertThat(fixture.admin.backlog())
                .filteredOn(backlog -> backlog.subscription().equals(MAIL))
                .singleElement()
                .extracting(Backlog::queued, Backlog::held, Backlog::dead)
                .containsOnly(0L));
    }
}
