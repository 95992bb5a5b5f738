package io.outbox.jdbc.internal.admin;

import io.outbox.jdbc.internal.delivery.OutboxPolicy;
import io.outbox.jdbc.internal.store.JdbcDiagnosticsStore;
import io.outbox.jdbc.internal.store.JdbcMonitoringStore;
import io.outbox.jdbc.internal.store.JdbcMonitoringStore.Instance;
import io.outbox.jdbc.internal.store.JdbcSchemaStore.SchemaInfo;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.OutboxDiagnostics;
import io.outbox.jdbc.spi.OutboxDiagnostics.DeliveryCount;
import io.outbox.jdbc.spi.OutboxDiagnostics.OpenTransaction;
import io.outbox.jdbc.spi.SqlExceptions;
import io.outbox.jdbc.spi.TransactionRunner;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Runs each diagnostic query in a separate transaction. */
public final class JdbcOutboxDiagnostics implements OutboxDiagnostics {

    private static final int TOPIC_SAMPLE_SIZE = 1000;

    private final OutboxStore stores;
    private final JdbcDiagnosticsStore store;
    private final TransactionRunner transactions;

    public JdbcOutboxDiagnostics(OutboxStore stores, TransactionRunner transactions) {

        this.stores = stores;
        this.store = stores.diagnostics();
        this.transactions = transactions;
    }

    @Override
    public DatabaseType getDatabaseType() {
        return stores.databaseType();
    }

    @Override
    public String describeConnection() {
        return transactions.execute(() -> {
            try {
                DatabaseMetaData server = transactions.connection().getMetaData();
                return server.getDatabaseProductName() + " " + server.getDatabaseProductVersion() + ", as "
                        + server.getUserName() + " in "
                        + transactions.connection().getCatalog();
            } catch (SQLException e) {
                throw SqlExceptions.translate("describe the database", e);
            }
        });
    }

    @Override
    public SchemaState getSchemaState() {
        SchemaInfo info = transactions.execute(stores.schema()::readInfo);
        return new SchemaState(
                stores.schema().getName(),
                info.version(),
                info.version() >= SchemaInitializer.VERSION,
                info.outboxName());
    }

    @Override
    public List<String> findSchemaProblems() {
        SchemaVerifier verifier = new SchemaVerifier(stores);
        boolean isMigrated = getSchemaState().isMigrated();
        return transactions.execute(() -> Stream.concat(
                        verifier.findTableProblems(isMigrated).stream(),
                        isMigrated ? verifier.findMissingRoutines().stream() : Stream.empty())
                .toList());
    }

    @Override
    public List<String> findMissingGrants() {
        return transactions.execute(store::findMissingGrants);
    }

    @Override
    public Optional<String> findMissingMigrationGrant() {
        return transactions.execute(store::findMissingMigrationGrant);
    }

    @Override
    public Optional<String> findMissingMonitoringGrant() {
        return transactions.execute(store::findMissingMonitoringGrant);
    }

    @Override
    public List<OpenTransaction> findTransactionsOlderThan(Duration age) {
        return transactions.execute(() -> store.findTransactionsOlderThan(age));
    }

    @Override
    public Set<String> sampleUndeliveredTopics() {
        return transactions.execute(() -> store.sampleUndeliveredTopics(TOPIC_SAMPLE_SIZE));
    }

    @Override
    public Map<String, Duration> getOldestQueuedAges() {
        return transactions.execute(store::readOldestQueuedAges);
    }

    @Override
    public Map<String, DeliveryCount> getDeliveryCounts() {
        return transactions.execute(store::readDeliveryCounts);
    }

    @Override
    public Map<String, SubscriptionActivity> getActivity() {
        return transactions.execute(() -> new StallDetector(stores)
                .readActivity(stores.subscriptions().readRoutingTable(transactions.connection())));
    }

    @Override
    public Map<String, String> findDeliveryProblems() {
        return transactions.execute(() -> {
            Map<String, String> problems = new StallDetector(stores)
                    .findStalls(
                            stores.subscriptions().readRoutingTable(transactions.connection()),
                            readPolicy().takeoverTime());
            new JdbcMonitoringStore(stores.sql())
                    .listInstances().stream()
                            .filter(Instance::isLive)
                            .forEach(instance -> instance.problems()
                                    .forEach((name, cause) -> problems.putIfAbsent(
                                            name, "Reported by " + instance.name() + ": " + cause)));
            return problems;
        });
    }

    @Override
    public Map<String, String> getStoredSettings() {
        return PolicyRegistry.describe(transactions.execute(this::readPolicy));
    }

    @Override
    public void verifyWritable() {
        transactions.run(new JdbcMonitoringStore(stores.sql())::verifyWritable);
    }

    private OutboxPolicy readPolicy() {
        PolicyRegistry policy = new PolicyRegistry(stores, PolicyRegistry.ExplicitSettings.NONE);
        policy.refresh();
        return policy.get();
    }

    @Override
    public Optional<HeldEventDetails> findHeldEvent(String subscription, String id) {
        return transactions.execute(() -> {
            int subscriptionId = stores.subscriptions()
                    .readRoutingTable(transactions.connection())
                    .requireSubscription(subscription)
                    .id();
            return store.findHeadContent(subscriptionId, id)
                    .flatMap(content ->
                            stores.admin().findHeads(subscriptionId, false, content.number() - 1, 1).values().stream()
                                    // A round may have delivered it between the two statements.
                                    .filter(event -> event.id().equals(id))
                                    .map(event -> new HeldEventDetails(event, content.headers(), content.payload()))
                                    .findFirst());
        });
    }
}
