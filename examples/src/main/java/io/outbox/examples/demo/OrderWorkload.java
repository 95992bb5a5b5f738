package io.outbox.examples.demo;

import io.outbox.examples.shop.Orders;
import io.outbox.examples.shop.PaymentDeclinedException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;

/** Places orders concurrently for few customers, so that the threads contend for the same keys. */
final class OrderWorkload {
    static final int THREAD_COUNT = 8;
    static final int ORDER_COUNT = 10_000;
    static final int CUSTOMER_COUNT = 50;

    private int committedCount;
    private int rolledBackCount;

    void placeOrders(List<Orders> shops) {
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            IntStream.range(0, THREAD_COUNT)
                    .mapToObj(i -> CompletableFuture.runAsync(() -> placeOrders(shops.get(i % shops.size())), threads))
                    .toList()
                    .forEach(CompletableFuture::join);
        }
    }

    private void placeOrders(Orders shop) {
        var random = ThreadLocalRandom.current();
        for (int i = 0; i < ORDER_COUNT / THREAD_COUNT; i++) {
            try {
                shop.placeOrder("customer-" + random.nextInt(CUSTOMER_COUNT), random.nextInt(1_00, 100_00));
                recordOutcome(true);
            } catch (PaymentDeclinedException _) {
                recordOutcome(false);
            }
        }
    }

    private synchronized void recordOutcome(boolean paid) {
        if (paid) {
            committedCount++;
        } else {
            rolledBackCount++;
        }
        if ((committedCount + rolledBackCount) % (ORDER_COUNT / 5) == 0) {
            System.out.printf(
                    "  %5d orders committed, %4d rolled back after publishing%n", committedCount, rolledBackCount);
        }
    }
}
