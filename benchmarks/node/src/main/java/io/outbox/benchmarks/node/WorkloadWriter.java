package io.outbox.benchmarks.node;

import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Runs a workload's transactions on its threads. */
final class WorkloadWriter {
    private final OrderService orderService;
    private final AtomicLong orderIdSequence = new AtomicLong();

    WorkloadWriter(OrderService orderService) {
        this.orderService = orderService;
    }

    WriteResult write(Workload workload) {
        boolean paced = workload.transactionsPerSecond() > 0;
        var commits = new Instant[paced ? workload.getTransactionCount() : 0];
        var nextTransactionIndex = new AtomicInteger();
        Instant start = Instant.now();
        long startNanos = System.nanoTime();
        Callable<Boolean> writer = () -> {
            for (int i = nextTransactionIndex.getAndIncrement();
                    i < workload.getTransactionCount();
                    i = nextTransactionIndex.getAndIncrement()) {
                int transaction = i;
                if (paced) {
                    // A fixed schedule: a slow transaction does not delay the later ones.
                    sleepUntil(startNanos + transaction * 1_000_000_000L / workload.transactionsPerSecond());
                }
                orderService.placeOrder(
                        orderIdSequence.incrementAndGet(),
                        createEvents(workload, transaction),
                        paced ? () -> commits[transaction] = Instant.now() : () -> {});
            }
            return true;
        };
        try (var threads = Executors.newFixedThreadPool(workload.writers())) {
            for (Future<Boolean> future : threads.invokeAll(Collections.nCopies(workload.writers(), writer))) {
                future.get();
            }
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException("A writer failed", e);
        }
        return new WriteResult(start, Instant.now(), List.of(commits));
    }

    private static List<Event> createEvents(Workload workload, int transaction) {
        int first = transaction * workload.eventsPerTransaction();
        return IntStream.range(first, Math.min(first + workload.eventsPerTransaction(), workload.events()))
                .mapToObj(workload::createEvent)
                .toList();
    }

    private static void sleepUntil(long dueNanos) {
        for (long remainingNanos = dueNanos - System.nanoTime();
                remainingNanos > 0;
                remainingNanos = dueNanos - System.nanoTime()) {
            LockSupport.parkNanos(remainingNanos);
        }
    }
}
