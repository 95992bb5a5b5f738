package io.outbox.jdbc.internal.spi;

import io.outbox.jdbc.internal.admin.SchemaInitializer;
import io.outbox.jdbc.internal.admin.SubscriptionRegistry;
import io.outbox.jdbc.internal.delivery.EventHandler;
import io.outbox.jdbc.internal.delivery.RoundExecutor;
import io.outbox.jdbc.internal.delivery.SubscriptionContext;
import io.outbox.jdbc.internal.delivery.TransactionalDelivery;
import io.outbox.jdbc.internal.relay.PeriodicTask;
import io.outbox.jdbc.internal.relay.Relay;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.Migrations;
import io.outbox.jdbc.spi.RoutingTable;
import io.outbox.jdbc.spi.SerializedEvent;
import io.outbox.jdbc.spi.SqlExceptions;
import io.outbox.jdbc.spi.TransactionRunner;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Gives capture access to one outbox. */
public record JdbcCaptureContext(
        SchemaInitializer schema, SubscriptionContext context, SubscriptionRegistry subscriptions, Relay relay)
        implements CaptureContext {

    @Override
    public DatabaseType databaseType() {
        return context.store().databaseType();
    }

    @Override
    public TransactionRunner transactions() {
        return context.transactions().withNetworkTimeout(() -> Duration.ofMinutes(5));
    }

    @Override
    public String qualifySchema(String sql) {
        return context.store().sql().dialect.qualifySchema(sql);
    }

    @Override
    public void applyMigrations(Migrations migrations) {
        schema.applyMigrations(migrations);
    }

    @Override
    public String buildPendingScript(Migrations migrations) {
        return schema.buildPendingScript(migrations);
    }

    @Override
    public RoutingTable readRoutingTable() {
        return subscriptions.read(transactions().connection());
    }

    @Override
    public void enqueue(List<SerializedEvent> events) {
        try {
            context.store().writer().write(transactions().connection(), events);
        } catch (SQLException e) {
            throw SqlExceptions.translate("write events", e);
        }
        Runnable commitCallback = relay.createCommitCallback(events);
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                commitCallback.run();
            }
        });
    }

    @Override
    public void registerStage(int id, String name, OutboxSink sink) {
        EventHandler handler = new EventHandler() {
            @Override
            public List<Outcome> handle(List<OutboxRecord> records) throws InterruptedException {
                return sink.deliver(records, context.policy().get().getSinkTimeout());
            }

            @Override
            public int getCallSize(List<OutboxRecord> records) {
                return records.size();
            }
        };
        relay.addSubscription(new RoundExecutor(
                context.withSubscription(subscriptions.addStage(name, id), context.settings(), context.retry()),
                stageContext -> new TransactionalDelivery(
                        stageContext, handler, context.transactions(), OutboxStore.LANES, null)));
    }

    @Override
    public void schedulePeriodicTask(String name, Duration delay, BooleanSupplier step) {
        relay.addTask(new PeriodicTask(name, delay, step));
    }
}
