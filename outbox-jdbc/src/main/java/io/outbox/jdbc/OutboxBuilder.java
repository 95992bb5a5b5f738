package io.outbox.jdbc;

import static java.util.Objects.requireNonNull;

import io.outbox.ContextPropagator;
import io.outbox.Listener;
import io.outbox.PayloadSerializer;
import io.outbox.TopicNames;
import io.outbox.jdbc.internal.admin.InstanceMonitor;
import io.outbox.jdbc.internal.admin.JdbcOutboxAdmin;
import io.outbox.jdbc.internal.admin.JdbcOutboxDiagnostics;
import io.outbox.jdbc.internal.admin.PolicyRegistry;
import io.outbox.jdbc.internal.admin.SchemaInitializer;
import io.outbox.jdbc.internal.admin.SubscriptionRegistry;
import io.outbox.jdbc.internal.delivery.RoundExecutor;
import io.outbox.jdbc.internal.delivery.SinkDelivery;
import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.internal.listener.ContextPropagation;
import io.outbox.jdbc.internal.listener.ListenerSubscriptionFactory;
import io.outbox.jdbc.internal.observability.CompositeOutboxObserver;
import io.outbox.jdbc.internal.publish.CommitNotifier;
import io.outbox.jdbc.internal.publish.EventEncoder;
import io.outbox.jdbc.internal.publish.JdbcInbox;
import io.outbox.jdbc.internal.publish.JdbcOutboxPublisher;
import io.outbox.jdbc.internal.relay.Relay;
import io.outbox.jdbc.internal.spi.JdbcCaptureContext;
import io.outbox.jdbc.internal.spi.JdbcManualRelay;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.factory.StoreFactory;
import io.outbox.jdbc.settings.InboxSettings;
import io.outbox.jdbc.settings.ListenerSettings;
import io.outbox.jdbc.settings.PublishSettings;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.settings.RetrySettings;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.jdbc.spi.OutboxDiagnostics;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.SizeLimit;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.TaskDecorator;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;

/** Collects an outbox's parts and settings. Every setting has the same default as under Spring Boot. */
public final class OutboxBuilder {

    private final DataSource dataSource;
    private String name = "default";
    private SchemaSettings schema = SchemaSettings.DEFAULTS;
    private PublishSettings publishing = PublishSettings.DEFAULTS;
    private RelaySettings relay = RelaySettings.DEFAULTS;
    private RetrySettings retry = RetrySettings.DEFAULTS;
    private @Nullable Retention retention;
    private ListenerSettings listeners = ListenerSettings.DEFAULTS;
    private @Nullable InboxSettings inbox;
    private boolean inheritLocalTopics;
    private List<String> localTopics = List.of();
    private final Map<String, String> topicsBySubscription = new LinkedHashMap<>();
    private final Map<String, Set<String>> previousNamesBySubscription = new LinkedHashMap<>();
    private final List<ContextPropagator> propagators = new ArrayList<>();
    private boolean relayEnabled = true;
    private @Nullable TaskDecorator context;
    private @Nullable PayloadSerializer serializer;
    private @Nullable OutboxSink sink;

    OutboxBuilder(DataSource dataSource) {
        // Transaction managers bind their connections to the proxy's target.
        this.dataSource = dataSource instanceof TransactionAwareDataSourceProxy proxy
                ? requireNonNull(proxy.getTargetDataSource())
                : dataSource;
    }

    /** Whose outbox this is. The first name is stored with the schema, and any other is refused. */
    public OutboxBuilder name(String name) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("outbox.name is blank. Set it to the name of the service.");
        }
        this.name = name;
        return this;
    }

    public OutboxBuilder schema(SchemaSettings schema) {
        this.schema = schema;
        return this;
    }

    public OutboxBuilder publishing(PublishSettings publishing) {
        this.publishing = publishing;
        return this;
    }

    public OutboxBuilder relay(RelaySettings relay) {
        this.relay = relay;
        return this;
    }

    /** With {@code false} this process sends nothing to the sink, but still refuses events that are too large for it. */
    public OutboxBuilder relayEnabled(boolean relayEnabled) {
        this.relayEnabled = relayEnabled;
        return this;
    }

    public OutboxBuilder retry(RetrySettings retry) {
        this.retry = retry;
        return this;
    }

    /** Stored for all instances. If it is not set, the stored value applies, initially {@link Retention#NONE}. */
    public OutboxBuilder retention(Retention retention) {
        this.retention = retention;
        return this;
    }

    public OutboxBuilder listeners(ListenerSettings listeners) {
        this.listeners = listeners;
        return this;
    }

    /** Stored for all instances. If it is not set, the stored value applies, initially {@link InboxSettings#DEFAULTS}. */
    public OutboxBuilder inbox(InboxSettings inbox) {
        this.inbox = inbox;
        return this;
    }

    /** Topics that go to listeners only; {@code *} stands for all. They are added to those that the database has. */
    public OutboxBuilder localTopics(List<String> topics) {
        try {
            localTopics = topics.stream()
                    .map(topic -> topic.equals(RoutingTable.ALL_TOPICS) ? topic : TopicNames.validate(topic))
                    .toList();
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(
                    "outbox.local-topics takes exact topics, or * for all. " + e.getMessage(), e);
        }
        return this;
    }

    /**
     * With {@code true}, stored local topics apply without being declared. Otherwise the events of a stored local topic
     * that {@link #localTopics} omits are retained for the broker, since a deployment may have been rolled back.
     */
    public OutboxBuilder inheritLocalTopics(boolean inheritLocalTopics) {
        this.inheritLocalTopics = inheritLocalTopics;
        return this;
    }

    /**
     * Has a group's events kept from {@link #build} on, before {@link Outbox#listen} is called, and before their topic
     * becomes local.
     */
    public OutboxBuilder subscribe(String topic, String group) {
        topicsBySubscription.put(Listener.subscription(topic, group), topic);
        return this;
    }

    /** The same for a group that continues the subscription of one of {@code previousGroups}. */
    public OutboxBuilder subscribe(String topic, String group, Set<String> previousGroups) {
        previousGroups.forEach(previousGroup -> previousNamesBySubscription
                .computeIfAbsent(Listener.subscription(topic, group), _ -> new TreeSet<>())
                .add(Listener.subscription(topic, previousGroup)));
        return subscribe(topic, group);
    }

    /**
     * Surrounds every transaction that the outbox begins, those of its listeners too, on the same thread. On a routing data
     * source, it selects the database that this outbox serves.
     */
    public OutboxBuilder around(TaskDecorator context) {
        this.context = context;
        return this;
    }

    /** Adds a propagator. Around a listener, the first one that was added is the outermost. */
    public OutboxBuilder contextPropagator(ContextPropagator propagator) {
        propagators.add(propagator);
        return this;
    }

    /** Without one, only bytes, text and tombstones can be published. */
    public OutboxBuilder serializer(PayloadSerializer serializer) {
        this.serializer = serializer;
        return this;
    }

    /** The broker. The caller closes it, after the outbox. */
    public OutboxBuilder sink(OutboxSink sink) {
        this.sink = sink;
        return this;
    }

    /**
     * Migrates or checks the schema. The relay is not started yet.
     *
     * @throws io.outbox.OutboxException if the database or its schema cannot be used
     */
    public Outbox build() {
        return assemble(true);
    }

    /**
     * For administration: as {@link #build}, but it changes nothing in the database. It does not migrate, and stores no
     * name, size limit, subscription or local topic.
     */
    public Outbox open() {
        return assemble(false);
    }

    /** For {@code outbox-server}; not for applications. Unlike {@link #open}, it requires no installed schema. */
    public OutboxDiagnostics diagnostics() {
        TransactionRunner transactions = new TransactionRunner(dataSource, context);
        OutboxStore store = StoreFactory.createStore(transactions, schema.name());
        return new JdbcOutboxDiagnostics(
                store, transactions.withSessionSetup(store::setUpSession, relay::takeoverTime));
    }

    private Outbox assemble(boolean install) {
        TransactionRunner plainTransactions = new TransactionRunner(dataSource, context);
        OutboxStore stores = StoreFactory.createStore(plainTransactions, schema.name());
        PolicyRegistry policy = new PolicyRegistry(
                stores,
                new PolicyRegistry.ExplicitSettings(
                        retention, inbox == null ? null : inbox.retention(), relay.takeoverTime()));
        TransactionRunner transactions = plainTransactions.withSessionSetup(
                stores::setUpSession, () -> policy.get().takeoverTime());
        SchemaInitializer tables = new SchemaInitializer(stores, transactions, schema);
        if (install) {
            tables.migrateAndVerify(name);
        } else {
            tables.verifySchema(name);
        }

        if (install) {
            policy.install(transactions);
        } else {
            transactions.execute(policy::refresh);
        }

        SubscriptionRegistry subscriptions = new SubscriptionRegistry(stores, transactions);
        if (install) {
            topicsBySubscription.forEach((subscription, topic) -> subscriptions.addListener(
                    subscription, topic, previousNamesBySubscription.getOrDefault(subscription, Set.of())));
            subscriptions.addLocalTopics(localTopics);
            if (!inheritLocalTopics) {
                subscriptions.retainUndeclaredLocalTopics(localTopics);
            }
        }

        SizeLimit largest = stores.writer().sizeLimit();
        SizeLimit limit = sink == null || sink.sizeLimit().bytes() > largest.bytes() ? largest : sink.sizeLimit();
        CompositeOutboxObserver observers = new CompositeOutboxObserver();
        ContextPropagation propagation = new ContextPropagation(propagators);
        if (!propagation.isEmpty()) {
            observers.add(propagation);
        }
        AtomicBoolean stopping = new AtomicBoolean();
        SubscriptionContext base = new SubscriptionContext(
                RoutingTable.Subscription.BROKER,
                stores,
                transactions.withNetworkTimeout(() -> policy.get().getRoundTimeout()),
                relay,
                retry,
                policy,
                observers,
                stopping::get,
                System::nanoTime);
        Relay relays =
                new Relay(base, stopping, listeners.workers(), relayEnabled, subscriptions::getCachedRoutingTable);
        InstanceMonitor monitor = new InstanceMonitor(stores, base.transactions(), subscriptions, policy, relays);
        monitor.createTasks().forEach(relays::addMaintenanceTask);
        if (sink != null && relayEnabled) {
            if (install) {
                tables.storeSizeLimit(limit.bytes());
            }
            boolean brokerIsUsed = !subscriptions.getCachedRoutingTable().isLocal(RoutingTable.ALL_TOPICS);
            relays.addSubscription(
                    new RoundExecutor(base, _ -> new SinkDelivery(base, requireNonNull(sink), brokerIsUsed)));
        }
        RelaySettings listenerRounds = relay.withWorkers(Math.min(listeners.workers(), OutboxStore.LANES))
                .withBatchSize(listeners.batchSize());
        JdbcOutboxPublisher publisher = new JdbcOutboxPublisher(
                dataSource,
                stores.writer(),
                new EventEncoder(serializer, limit, subscriptions, stores.writer(), observers),
                publishing,
                transactions.execute(() -> new CommitNotifier(
                        dataSource, transactions.connection(), schema.name(), relays::createCommitCallback)));
        return new Outbox(
                name,
                describeDestination(subscriptions.getCachedRoutingTable()),
                publisher,
                new JdbcOutboxAdmin(stores, transactions, subscriptions),
                new JdbcInbox(dataSource, stores.inbox()),
                new ListenerSubscriptionFactory(
                        dataSource, base, subscriptions, serializer, listenerRounds, propagation, context),
                relays,
                new JdbcCaptureContext(tables, base, subscriptions, relays),
                new JdbcManualRelay(base, subscriptions, relays, publisher, serializer),
                observers,
                monitor);
    }

    private String describeDestination(RoutingTable routingTable) {
        if (sink == null || routingTable.isLocal(RoutingTable.ALL_TOPICS)) {
            return "none";
        }
        return relayEnabled ? sink.getClass().getSimpleName() : "none (outbox.relay.enabled=false)";
    }
}
