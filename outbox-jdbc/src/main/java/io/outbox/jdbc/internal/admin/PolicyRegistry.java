package io.outbox.jdbc.internal.admin;

import static java.util.Objects.requireNonNullElse;

import io.outbox.jdbc.internal.delivery.OutboxPolicy;
import io.outbox.jdbc.internal.store.JdbcMonitoringStore;
import io.outbox.jdbc.internal.store.JdbcPolicyStore;
import io.outbox.jdbc.internal.store.JdbcPolicyStore.StoredPolicy;
import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.settings.InboxSettings;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.Retention;
import io.outbox.jdbc.spi.OutboxDiagnostics.DeliveryCount;
import io.outbox.jdbc.spi.TransactionRunner;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stores the settings that all instances must share. An instance changes only those that it sets explicitly. */
public final class PolicyRegistry implements Supplier<OutboxPolicy> {

    private static final Logger log = LoggerFactory.getLogger(PolicyRegistry.class);

    private static final Duration DEFAULT_INBOX_RETENTION = InboxSettings.DEFAULTS.retention();
    private static final Duration DEFAULT_TAKEOVER_TIME =
            Duration.ofSeconds(RelaySettings.DEFAULT_TAKEOVER_TIME_SECONDS);
    private static final Duration ACKNOWLEDGEMENT_TIMEOUT = Duration.ofSeconds(5);

    private final OutboxStore store;
    private final JdbcPolicyStore policies;
    private final ExplicitSettings explicit;
    private volatile OutboxPolicy current;

    public PolicyRegistry(OutboxStore store, ExplicitSettings explicit) {
        this.store = store;
        this.policies = new JdbcPolicyStore(store.sql());
        this.explicit = explicit;
        this.current =
                explicit.applyTo(new OutboxPolicy(Retention.NONE, DEFAULT_INBOX_RETENTION, DEFAULT_TAKEOVER_TIME));
    }

    /** Returns the result of the last read. */
    @Override
    public OutboxPolicy get() {
        return current;
    }

    /** Reads the stored policy in the current transaction, and returns whether there is one. */
    public boolean refresh() {
        Optional<OutboxPolicy> stored = policies.readPolicy().map(PolicyRegistry::fromStored);
        stored.ifPresent(policy -> current = policy);
        return stored.isPresent();
    }

    /** Stores the explicit settings, and waits until the running instances apply them. */
    public void install(TransactionRunner transactions) {
        boolean wasStored = transactions.execute(this::refresh);
        if (wasStored && toStored(explicit.applyTo(current)).equals(toStored(current))) {
            return;
        }
        transactions.run(() -> {
            store.admin().lockOutbox();
            OutboxPolicy previous = refresh() ? current : inferPolicy();
            policies.savePolicy(toStored(explicit.applyTo(previous)));
            refresh();
            if (wasStored) {
                log.info("Changed the stored settings from {} to {}.", describe(previous), describe(current));
            }
        });
        if (wasStored) {
            // Otherwise an instance could delete this instance's first events without recording them in history.
            JdbcMonitoringStore monitoring = new JdbcMonitoringStore(store.sql());
            String expected = describe(current).toString();
            ConditionPoller.waitUntil(
                    ACKNOWLEDGEMENT_TIMEOUT,
                    () -> transactions.execute(monitoring::listInstances).stream()
                            .noneMatch(instance ->
                                    instance.isLive() && !instance.policy().equals(expected)));
        }
    }

    /** Schema version 1 stored no settings, so they are inferred from its data, such that no retained row is purged. */
    private OutboxPolicy inferPolicy() {
        Duration lastDeliveryAge = store.diagnostics().readDeliveryCounts().values().stream()
                .map(DeliveryCount::age)
                .min(Comparator.naturalOrder())
                .orElse(Duration.ZERO);
        boolean recordedHistory = policies.findNewestHistoryAge()
                .filter(age -> age.compareTo(lastDeliveryAge.plusHours(1)) < 0)
                .isPresent();
        Duration oldestInboxAge = policies.findOldestInboxAge().orElse(Duration.ZERO);
        OutboxPolicy inferred = new OutboxPolicy(
                recordedHistory ? Retention.FOREVER : Retention.NONE,
                DEFAULT_INBOX_RETENTION.plusDays(oldestInboxAge.toDays()),
                DEFAULT_TAKEOVER_TIME);
        if (!explicit.applyTo(inferred).equals(current)) {
            log.info(
                    "Inferred the settings {} from the existing history and inbox. An explicit setting replaces them.",
                    describe(explicit.applyTo(inferred)));
        }
        return inferred;
    }

    /** Returns the values by setting name. */
    static Map<String, String> describe(OutboxPolicy policy) {
        StoredPolicy stored = toStored(policy);
        return new TreeMap<>(Map.of(
                "outbox.retention", stored.retentionMillis() < 0 ? "forever" : formatMillis(stored.retentionMillis()),
                "outbox.inbox.retention", formatMillis(stored.inboxRetentionMillis()),
                "outbox.relay.takeover-time", formatMillis(stored.takeoverTimeMillis())));
    }

    private static String formatMillis(long millis) {
        long millisPerDay = Duration.ofDays(1).toMillis();
        if (millis % millisPerDay == 0) {
            return millis == 0 ? "0" : millis / millisPerDay + "d";
        }
        return millis % 1000 == 0 ? millis / 1000 + "s" : millis + "ms";
    }

    private static StoredPolicy toStored(OutboxPolicy policy) {
        long retentionMillis = switch (policy.retention()) {
            case Retention.None _ -> 0;
            case Retention.Forever _ -> -1;
            case Retention.Limited(Duration duration) -> duration.toMillis();
        };
        return new StoredPolicy(
                retentionMillis,
                policy.inboxRetention().toMillis(),
                policy.takeoverTime().toMillis());
    }

    private static OutboxPolicy fromStored(StoredPolicy stored) {
        return new OutboxPolicy(
                stored.retentionMillis() < 0
                        ? Retention.FOREVER
                        : Retention.of(Duration.ofMillis(stored.retentionMillis())),
                Duration.ofMillis(stored.inboxRetentionMillis()),
                Duration.ofMillis(stored.takeoverTimeMillis()));
    }

    /** The settings of this instance. {@code null} means not set. */
    public record ExplicitSettings(
            @Nullable Retention retention,
            @Nullable Duration inboxRetention,
            @Nullable Duration takeoverTime) {

        static final ExplicitSettings NONE = new ExplicitSettings(null, null, null);

        OutboxPolicy applyTo(OutboxPolicy base) {
            return new OutboxPolicy(
                    requireNonNullElse(retention, base.retention()),
                    requireNonNullElse(inboxRetention, base.inboxRetention()),
                    requireNonNullElse(takeoverTime, base.takeoverTime()));
        }
    }
}
