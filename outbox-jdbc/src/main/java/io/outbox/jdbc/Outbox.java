package io.outbox.jdbc;

import io.outbox.Backlog;
import io.outbox.DeadEventHandler;
import io.outbox.Inbox;
import io.outbox.Listener;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxPublisher;
import io.outbox.jdbc.internal.admin.InstanceMonitor;
import io.outbox.jdbc.internal.admin.JdbcOutboxDiagnostics;
import io.outbox.jdbc.internal.listener.DeadEventProcessor;
import io.outbox.jdbc.internal.listener.ListenerGroup;
import io.outbox.jdbc.internal.listener.ListenerSubscriptionFactory;
import io.outbox.jdbc.internal.observability.CompositeOutboxObserver;
import io.outbox.jdbc.internal.observability.OutboxStatusCache;
import io.outbox.jdbc.internal.publish.JdbcOutboxPublisher;
import io.outbox.jdbc.internal.publish.OutboxTransactionListener;
import io.outbox.jdbc.internal.publish.TransactionStatementObserver;
import io.outbox.jdbc.internal.relay.PeriodicTask;
import io.outbox.jdbc.internal.relay.Relay;
import io.outbox.jdbc.internal.spi.JdbcCaptureContext;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.ManualRelay;
import io.outbox.jdbc.spi.OutboxDiagnostics;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.TransactionRunner;
import java.sql.Connection;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;

/** One outbox on one data source: its publisher, inbox and administration, and this process's relay. Thread-safe. */
public final class Outbox implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(Outbox.class);

    private final String name;
    private final String destination;
    private final JdbcOutboxPublisher publisher;
    private final OutboxAdmin admin;
    private final Inbox inbox;
    private final ListenerSubscriptionFactory listeners;
    private final Relay relay;
    private final JdbcCaptureContext captureContext;
    private final ManualRelay manualRelay;
    private final CompositeOutboxObserver observers;
    private final OutboxStatusCache status;
    private final InstanceMonitor monitor;

    Outbox(
            String name,
            String destination,
            JdbcOutboxPublisher publisher,
            OutboxAdmin admin,
            Inbox inbox,
            ListenerSubscriptionFactory listeners,
            Relay relay,
            JdbcCaptureContext captureContext,
            ManualRelay manualRelay,
            CompositeOutboxObserver observers,
            InstanceMonitor monitor) {
        this.name = name;
        this.destination = destination;
        this.publisher = publisher;
        this.admin = admin;
        this.inbox = inbox;
        this.listeners = listeners;
        this.relay = relay;
        this.captureContext = captureContext;
        this.manualRelay = manualRelay;
        this.observers = observers;
        this.monitor = monitor;
        this.status = new OutboxStatusCache(
                () -> relay.withConnection(() -> {
                    List<Backlog> backlog = admin.estimatedBacklog();
                    // Also reads the routing table, by which a process that only publishes counts its events.
                    monitor.refreshStalls();
                    return backlog;
                }),
                relay::getOutages,
                monitor::getStalls);
    }

    public static OutboxBuilder builder(DataSource dataSource) {
        return new OutboxBuilder(dataSource);
    }

    /**
     * Lets {@code publish} join this manager's transactions, for every outbox. Call it before they begin; a second call
     * does nothing. Spring Boot does it for every transaction manager that is a bean.
     */
    public static void attach(ConfigurableTransactionManager manager) {
        OutboxTransactionListener.attach(manager);
    }

    /**
     * Call this before the application executes {@code sql}. It throws for a COMMIT that would bypass pending events.
     *
     * @see #afterStatement
     */
    public static void beforeStatement(Connection connection, String sql) {
        TransactionStatementObserver.beforeStatement(connection, sql);
    }

    /**
     * Call this after the application has executed {@code sql} successfully, so that a rollback in SQL, to a savepoint or
     * in full, discards the events of the undone work. Spring Boot does it for jOOQ and MyBatis beans.
     */
    public static void afterStatement(Connection connection, String sql) {
        TransactionStatementObserver.afterStatement(connection, sql);
    }

    /** Returns whether the current Spring transaction is on this outbox's data source. */
    public boolean isTransactionActive() {
        return publisher.isTransactionActive();
    }

    public String name() {
        return name;
    }

    public OutboxPublisher publisher() {
        return publisher;
    }

    public OutboxAdmin admin() {
        return admin;
    }

    public Inbox inbox() {
        return inbox;
    }

    /**
     * Subscribes a listener, which gets the events that are published from now on, while the relay runs. Its work joins
     * the round's transaction through Spring's JDBC support, such as a {@code JdbcClient} on the outbox's data source.
     */
    public void listen(Listener<?> listener) {
        listen(listener, TransactionRunner.createManager(listeners.dataSource()));
    }

    /** The same in this manager's transactions, as JPA needs. */
    public void listen(Listener<?> listener, PlatformTransactionManager manager) {
        listen(List.of(listener), manager);
    }

    /** Subscribes several listeners. Those with the same topic and group share a subscription, and must be passed together. */
    public void listen(List<? extends Listener<?>> newListeners) {
        listen(newListeners, TransactionRunner.createManager(listeners.dataSource()));
    }

    /** The same in this manager's transactions. */
    public void listen(List<? extends Listener<?>> newListeners, PlatformTransactionManager manager) {
        for (ListenerGroup group : ListenerGroup.groupBySubscription(newListeners)) {
            relay.addSubscription(listeners.createSubscription(group, manager));
            monitor.reportStateChange();
        }
    }

    /** Passes the dead events of the broker and of every group to {@code handler}, while the relay runs. Call it once. */
    public void handleDeadEvents(DeadEventHandler handler) {
        handleDeadEvents(handler, TransactionRunner.createManager(listeners.dataSource()));
    }

    /** The same in this manager's transactions. */
    public void handleDeadEvents(DeadEventHandler handler, PlatformTransactionManager manager) {
        TransactionRunner transactions = listeners.createTransactionRunner("the DeadEventHandler", manager);
        relay.addTask(new PeriodicTask(
                "dead-events",
                Duration.ofSeconds(1),
                new DeadEventProcessor(listeners, handler, publisher, transactions, relay::isRunning)));
    }

    /** Whether this manager's transactions are on the outbox's data source. It may begin one to find out. */
    public boolean isCoveredBy(PlatformTransactionManager manager) {
        return listeners.isManagerOnDataSource(manager);
    }

    /** For gauges and health checks: it is cheap, about a second old at most, and returns within half a second. */
    public OutboxStatus status() {
        return status.get();
    }

    /** Tells the observer what this outbox does from now on. */
    public void observe(OutboxObserver observer) {
        observers.add(observer);
    }

    /** For {@code outbox-capture}; not for applications. */
    public CaptureContext captureContext() {
        return captureContext;
    }

    /** For {@code outbox-server}; not for applications. */
    public OutboxDiagnostics diagnostics() {
        return new JdbcOutboxDiagnostics(captureContext.context().store(), captureContext.transactions());
    }

    /** For {@code outbox-test}; not for applications. */
    public ManualRelay manualRelay() {
        return manualRelay;
    }

    /** Starts relaying in the background, to the sink unless that is disabled, and to the listeners. */
    public void startRelay() {
        relay.start();
        monitor.reportStateChange();
        List<String> listenerNames = relay.listSubscriptions().stream()
                .filter(subscription -> subscription.kind() == RoutingTable.Kind.LISTENER)
                .map(RoutingTable.Subscription::name)
                .sorted()
                .toList();
        log.info("Outbox \"{}\" started: destination={}, listeners={}", name, destination, listenerNames);
    }

    /** Gives rounds under way two seconds to finish, and then abandons them. Their events stay in the queue. */
    public void stopRelay() {
        relay.stop();
        monitor.reportStateChange();
    }

    public boolean isRelayRunning() {
        return relay.isRunning();
    }

    /** Stops the relay. The sink and the data source stay open. */
    @Override
    public void close() {
        stopRelay();
    }
}
