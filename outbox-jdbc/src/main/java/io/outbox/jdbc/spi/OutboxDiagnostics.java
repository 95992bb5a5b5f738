package io.outbox.jdbc.spi;

import io.outbox.Header;
import io.outbox.HeldEvent;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Read-only queries for {@code outbox-server}. The connection, schema and grant queries need no installed schema. */
public interface OutboxDiagnostics {

    DatabaseType getDatabaseType();

    /** Returns the product, version, user and catalog. */
    String describeConnection();

    SchemaState getSchemaState();

    /** Describes each table that has one of our names but is not ours, and each missing table or routine, with the fix. */
    List<String> findSchemaProblems();

    /** Returns the GRANT statements for the privileges that the user lacks on the existing outbox tables. */
    List<String> findMissingGrants();

    Optional<String> findMissingMigrationGrant();

    /** Returns the GRANT statement that the user needs to see the transactions of other users. */
    Optional<String> findMissingMonitoringGrant();

    List<OpenTransaction> findTransactionsOlderThan(Duration age);

    /** Returns the topics of a fixed-size sample of the broker's undelivered events. */
    Set<String> sampleUndeliveredTopics();

    /** Returns the age of the oldest queued event, by subscription name. */
    Map<String, Duration> getOldestQueuedAges();

    /** Omits subscriptions that have never delivered. */
    Map<String, DeliveryCount> getDeliveryCounts();

    /** Returns who serves each subscription, by name. */
    Map<String, SubscriptionActivity> getActivity();

    /** Returns the cause of each stall, and of each outage that a running instance reports, by subscription or task name. */
    Map<String, String> findDeliveryProblems();

    /** Returns the settings that all instances share, by name. */
    Map<String, String> getStoredSettings();

    /** Throws if the database is read-only. */
    void verifyWritable();

    /** Returns empty unless {@code id} is the first event of a held key. */
    Optional<HeldEventDetails> findHeldEvent(String subscription, String id);

    /** {@code version} is 0 if the schema is not installed. */
    record SchemaState(
            String schemaName,
            int version,
            boolean isMigrated,
            @Nullable String outboxName) {}

    /** {@code instances} are running; {@code lastServedAge} is {@code null} if the subscription was never served. */
    record SubscriptionActivity(
            List<String> instances, @Nullable Duration lastServedAge) {}

    record OpenTransaction(String description, Duration age, String terminationSql) {}

    /** {@code age} is the time since the last delivery. */
    record DeliveryCount(long delivered, Duration age) {}

    @SuppressWarnings("ArrayRecordComponent") // Never compared, and a payload is too large to copy.
    record HeldEventDetails(HeldEvent event, List<Header> headers, byte @Nullable [] payload) {}
}
