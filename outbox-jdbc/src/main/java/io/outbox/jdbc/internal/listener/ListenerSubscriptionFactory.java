package io.outbox.jdbc.internal.listener;

import static java.util.Objects.requireNonNullElse;

import io.outbox.ListenerOptions;
import io.outbox.OutboxException;
import io.outbox.PayloadSerializer;
import io.outbox.jdbc.internal.admin.SubscriptionRegistry;
import io.outbox.jdbc.internal.delivery.ConcurrentDelivery;
import io.outbox.jdbc.internal.delivery.DeliveryStrategy;
import io.outbox.jdbc.internal.delivery.RoundExecutor;
import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.internal.delivery.TransactionalDelivery;
import io.outbox.jdbc.internal.publish.OutboxTransactionListener;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.jdbc.spi.TransactionRunner;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/**
 * Creates the subscriptions of listener groups.
 *
 * @param decorator that of {@code OutboxBuilder.around}, which can select a tenant
 */
public record ListenerSubscriptionFactory(
        DataSource dataSource,
        SubscriptionContext brokerContext,
        SubscriptionRegistry subscriptions,
        @Nullable PayloadSerializer serializer,
        RelaySettings settings,
        ContextPropagation propagation,
        @Nullable TaskDecorator decorator) {

    private static final int DEFAULT_CONCURRENCY = 16;
    private static final Pattern BROKER_MANAGERS =
            Pattern.compile("org\\.springframework\\.(kafka|amqp|jms|pulsar)\\..*");

    /** Begins a transaction to find out, unless that would need a broker or a tenant. */
    public boolean isManagerOnDataSource(PlatformTransactionManager manager) {
        if (Stream.<Class<?>>iterate(manager.getClass(), Objects::nonNull, Class::getSuperclass)
                .anyMatch(type -> BROKER_MANAGERS.matcher(type.getName()).matches())) {
            return false;
        }
        DataSource multiTenantDataSource = JpaSupport.findMultiTenantDataSource(manager);
        return multiTenantDataSource != null
                ? multiTenantDataSource.equals(dataSource)
                : brokerContext.transactions().withManager(dataSource, manager).isManagerOnDataSource();
    }

    public RoundExecutor createSubscription(ListenerGroup group, PlatformTransactionManager manager) {
        ListenerOptions options = group.getOptions();
        // A transactional call is inside the decorator through its transaction.
        ListenerInvoker invoker = new ListenerInvoker(
                group, serializer, propagation, options.transactional() ? null : decorator, brokerContext.observers());
        Function<SubscriptionContext, DeliveryStrategy> strategy;
        int workerCount = settings.workers();
        if (options.transactional()) {
            TransactionRunner transactions = createTransactionRunner(group.getSubscription(), manager);
            workerCount = Math.min(workerCount, requireNonNullElse(options.concurrency(), workerCount));
            strategy = context -> new TransactionalDelivery(context, invoker, transactions, 1, options.timeout());
        } else {
            int concurrency = requireNonNullElse(options.concurrency(), DEFAULT_CONCURRENCY);
            strategy = context -> new ConcurrentDelivery(context, invoker, concurrency, options.timeout());
        }
        RetrySettings retry = brokerContext.retry();
        return new RoundExecutor(
                brokerContext.withSubscription(
                        subscriptions.addListener(
                                group.getSubscription(), group.getTopic(), group.getPreviousSubscriptions()),
                        settings.withWorkers(workerCount),
                        new RetrySettings(
                                requireNonNullElse(options.maxAttempts(), retry.maxAttempts()),
                                retry.initialDelay(),
                                retry.maxDelay())),
                strategy);
    }

    TransactionRunner createJdbcTransactionRunner() {
        var manager = TransactionRunner.createManager(dataSource);
        OutboxTransactionListener.attach(manager);
        return brokerContext.transactions().withManager(dataSource, manager);
    }

    public TransactionRunner createTransactionRunner(String callerName, PlatformTransactionManager manager) {
        if (!isManagerOnDataSource(manager)) {
            throw new OutboxException("The transaction manager for " + callerName
                    + " is not on the outbox's DataSource, so its writes could not commit with the event's deletion.");
        }
        if (propagation.isEmpty() && decorator == null && JpaSupport.findMultiTenantDataSource(manager) != null) {
            throw new OutboxException("Hibernate's multi-tenancy selects the tenant before the transaction of "
                    + callerName + " begins, but the outbox has no ContextPropagator. Declare one for the tenant.");
        }
        if (manager instanceof ConfigurableTransactionManager configurable) {
            OutboxTransactionListener.attach(configurable);
        }
        return brokerContext.transactions().withManager(dataSource, manager);
    }
}
