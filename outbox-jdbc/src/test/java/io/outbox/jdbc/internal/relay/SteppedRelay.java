package io.outbox.jdbc.internal.relay;

import io.outbox.jdbc.internal.delivery.DeliveryStrategy;
import io.outbox.jdbc.internal.delivery.EventSource;
import io.outbox.jdbc.internal.delivery.OutboxPolicy;
import io.outbox.jdbc.internal.delivery.RoundExecutor;
import io.outbox.jdbc.internal.delivery.RoundResult;
import io.outbox.jdbc.internal.delivery.SinkDelivery;
import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.internal.observability.CompositeOutboxObserver;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.QueueStore;
import io.outbox.jdbc.internal.store.factory.StoreFactory;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.OutboxSink;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import javax.sql.DataSource;

/** One relay's rounds for one subscription, stepped by a test instead of run by threads. */
final class SteppedRelay {
    final QueueStore queue;
    /** A call that fails while this is set records nothing, as if its process had died. */
    final AtomicBoolean stopping = new AtomicBoolean();

    private final AtomicLong clock = new AtomicLong();
    private final SubscriptionContext context;
    private final RoundExecutor executor;

    /** The broker's. */
    SteppedRelay(DataSource dataSource, OutboxSink sink, RelaySettings settings, RetrySettings retry) {
        this(
                dataSource,
                RoutingTable.Subscription.BROKER,
                context -> new SinkDelivery(context, sink, true),
                settings,
                retry);
    }

    SteppedRelay(
            DataSource dataSource,
            RoutingTable.Subscription subscription,
            Function<SubscriptionContext, DeliveryStrategy> strategy,
            RelaySettings settings,
            RetrySettings retry) {
        TransactionRunner transactions = new TransactionRunner(dataSource);
        OutboxStore store = StoreFactory.createStore(transactions, "io_outbox");
        OutboxPolicy policy = new OutboxPolicy(Retention.NONE, Duration.ofDays(1), Duration.ofSeconds(30));
        queue = store.queue();
        context = new SubscriptionContext(
                subscription,
                store,
                transactions.withSessionSetup(store::setUpSession, policy::takeoverTime),
                settings,
                retry,
                () -> policy,
                new CompositeOutboxObserver(),
                stopping::get,
                clock::get);
        executor = new RoundExecutor(context, strategy);
    }

    RoundResult runQueueRound() {
        return runRound(EventSource.QUEUE);
    }

    RoundResult runHeldRound() {
        return runRound(EventSource.HELD);
    }

    private RoundResult runRound(EventSource source) {
        try {
            return executor.executeRound(source, () -> {});
        } catch (RuntimeException e) {
            if (!stopping.getAndSet(false)) {
                throw e;
            }
            return RoundResult.RETRY_IMMEDIATELY;
        }
    }

    /** Makes the current call slower than its timeout. It is noticed when the call returns. */
    void exceedTimeout() {
        clock.addAndGet(context.policy().get().getRoundTimeout().toNanos());
    }

    /** Has the watchdog end the current call's round, as for a call that hangs. The call itself goes on. */
    void expireCurrentCall() {
        exceedTimeout();
        executor.checkDeadlines();
        while (!Thread.interrupted()) {
            LockSupport.parkNanos(1_000_000);
        }
    }

    void poll() {
        context.transactions()
                .executePipelined(() -> queue.poll(Set.of(context.subscription().id()), true));
    }

    void verifyScans() {
        context.transactions().executePipelined(() -> {
            queue.verifyScans(Set.of(context.subscription().id()));
            return true;
        });
    }

    /** Delivers what the low watermarks let it see, and advances them as far as they go. */
    void catchUp() {
        for (int i = 0; i < 3; i++) {
            poll();
            while (runQueueRound().hasMore()) {}
        }
    }
}
