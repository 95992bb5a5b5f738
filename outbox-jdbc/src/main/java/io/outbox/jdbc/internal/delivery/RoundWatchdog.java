package io.outbox.jdbc.internal.delivery;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Keeps the application's code from stopping one subscription: it tracks the running rounds and their deadlines. */
final class RoundWatchdog {

    /** Each abandoned call keeps a thread, so at this count the subscription starts no more. */
    static final int MAX_ABANDONED_CALLS = 32;

    private final SubscriptionContext context;
    private final Set<WatchedRound> rounds = ConcurrentHashMap.newKeySet();

    RoundWatchdog(SubscriptionContext context) {
        this.context = context;
    }

    RoundResult runRound(
            EventSource source,
            DeliveryStrategy strategy,
            Runnable onAbandon,
            BiFunction<WatchedRound, DeliveryStrategy.Delivery, RoundResult> transaction) {
        if (isSaturated()) {
            return new RoundResult(0, 0, List.of(), false, false, describeSaturation());
        }
        WatchedRound round = new WatchedRound(context, source, rounds, onAbandon);
        DeliveryStrategy.Delivery delivery = strategy.beginRound(round);
        round.start(delivery::afterTimeout);
        try {

            return delivery.afterCommit(transaction.apply(round, delivery));
        } catch (Throwable failure) {
            if (!context.stopping().getAsBoolean() && (round.expireIfOverdue() || delivery.afterRollback(failure))) {
                return RoundResult.RETRY_IMMEDIATELY;
            }
            throw failure;
        } finally {
            round.finish();
        }
    }

    @Nullable
    String runProbe(DeliveryStrategy strategy, Runnable onAbandon) {
        if (isSaturated()) {
            return describeSaturation();
        }
        WatchedRound round = new WatchedRound(context, EventSource.QUEUE, rounds, onAbandon);
        round.start((_, _) -> {});
        try {
            round.call(List.of(), context.policy().get().getRoundTimeout(), () -> {
                strategy.probe();
                return true;
            });
            return null;
        } catch (RuntimeException failure) {
            return FailureClassifier.describe(failure);
        } finally {
            round.finish();
        }
    }

    void expireOverdueCalls() {
        for (WatchedRound round : rounds) {
            if (round.isOverdue()) {
                Thread.ofVirtual().name("outbox-watchdog").start(round::expireIfOverdue);
            }
        }
    }

    private boolean isSaturated() {
        return rounds.size() >= MAX_ABANDONED_CALLS
                && rounds.stream().filter(WatchedRound::hasTimedOut).count() >= MAX_ABANDONED_CALLS;
    }

    private static String describeSaturation() {
        return MAX_ABANDONED_CALLS + " calls have timed out, ignore interrupts and are still running."
                + " No call starts until one returns. Give the blocking operation a timeout.";
    }
}
