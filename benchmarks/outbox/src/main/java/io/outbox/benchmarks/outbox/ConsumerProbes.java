package io.outbox.benchmarks.outbox;

import io.outbox.Inbox;
import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxEvent;
import io.outbox.OutboxPublisher;
import io.outbox.Replay;
import io.outbox.benchmarks.node.CounterUpdate;
import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.Probe;
import io.outbox.jdbc.Outbox;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** Listeners, the inbox, delayed events and replay. */
@Configuration(proxyBeanMethods = false)
class ConsumerProbes {
    private static final int THREAD_COUNT = 8;
    private static final int SINGLE_CALL_COUNT = 20_000;
    private static final int BATCH_COUNT = 400;
    private static final int BATCH_SIZE = 500;

    @Bean
    Probe listen(Outbox outbox, JdbcTemplate jdbc, Environment settings) {
        return topic -> {
            outbox.listen(
                    settings.matchesProfiles("batches")
                            ? Listener.ofBatches(
                                    topic,
                                    "counter",
                                    String.class,
                                    events -> jdbc.batchUpdate(
                                            CounterUpdate.UPDATE,
                                            events.stream()
                                                    .map(it -> CounterUpdate.toArguments(it.key(), it.payload()))
                                                    .toList()))
                            : Listener.ofEvents(
                                    topic,
                                    "counter",
                                    String.class,
                                    it -> jdbc.update(
                                            CounterUpdate.UPDATE, CounterUpdate.toArguments(it.key(), it.payload()))));
            return Map.of();
        };
    }

    @Bean
    Probe inboxCalls(Inbox inbox, TransactionTemplate transactions) {
        return _ -> {
            String consumer = UUID.randomUUID().toString();
            List<String> ids = Stream.generate(() -> Event.generateId().toString())
                    .limit(SINGLE_CALL_COUNT + BATCH_COUNT * BATCH_SIZE)
                    .toList();
            var callbackCount = new AtomicInteger();
            IntConsumer single = i -> transactions.executeWithoutResult(
                    _ -> inbox.once(consumer, ids.get(i), callbackCount::incrementAndGet));
            IntConsumer batch = i -> transactions.executeWithoutResult(_ -> inbox.once(
                    consumer,
                    ids.subList(SINGLE_CALL_COUNT + i * BATCH_SIZE, SINGLE_CALL_COUNT + (i + 1) * BATCH_SIZE),
                    id -> id,
                    newIds -> callbackCount.addAndGet(newIds.size())));
            Map<String, Double> rates = Map.of(
                    "new_per_s",
                    measureCallRate(SINGLE_CALL_COUNT, single),
                    "duplicates_per_s",
                    measureCallRate(SINGLE_CALL_COUNT, single),
                    "batched_new_per_s",
                    BATCH_SIZE * measureCallRate(BATCH_COUNT, batch),
                    "batched_duplicates_per_s",
                    BATCH_SIZE * measureCallRate(BATCH_COUNT, batch));
            if (callbackCount.get() != ids.size()) {
                throw new IllegalStateException(
                        "The inbox callback ran " + callbackCount + " times for " + ids.size() + " ids");
            }
            return rates;
        };
    }

    @Bean
    Probe replayAll(OutboxAdmin admin) {
        return _ -> {
            long start = System.nanoTime();
            long events = admin.replay(Replay.into(OutboxAdmin.BROKER));
            long replayed = System.nanoTime();
            admin.replay(Replay.into(OutboxAdmin.BROKER).key("absent"));
            return Map.of(
                    "replayed_per_s", events * 1e9 / (replayed - start),
                    "one_key_ms", (System.nanoTime() - replayed) / 1e6);
        };
    }

    @Bean
    Probe delayMillion(OutboxPublisher outbox, TransactionTemplate transactions) {
        return topic -> {
            OutboxEvent event = OutboxEvent.to(topic)
                    .payload(new byte[256])
                    .deliverAt(Instant.now().plus(Duration.ofDays(30)));
            return Map.of(
                    "delayed_per_s",
                    1000
                            * measureCallRate(
                                    1000,
                                    _ -> transactions.executeWithoutResult(_ -> IntStream.range(0, 1000)
                                            .forEach(i -> outbox.publish(event.key("key-" + i))))));
        };
    }

    private static double measureCallRate(int calls, IntConsumer call) {
        long start = System.nanoTime();
        try (var threads = Executors.newFixedThreadPool(THREAD_COUNT)) {
            IntStream.range(0, calls)
                    .mapToObj(i -> CompletableFuture.runAsync(() -> call.accept(i), threads))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
        return calls * 1e9 / (System.nanoTime() - start);
    }
}
