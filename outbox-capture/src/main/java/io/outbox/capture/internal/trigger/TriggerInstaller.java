package io.outbox.capture.internal.trigger;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.outbox.OutboxException;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.trigger.TriggerDialect.InstalledTrigger;
import io.outbox.capture.internal.trigger.TriggerDialect.RequiredTriggers;
import io.outbox.capture.internal.trigger.TriggerDialect.Trigger;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.SqlExceptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.springframework.dao.DataAccessException;
import org.springframework.util.DigestUtils;

/**
 * Plans and runs the DDL for the triggers of one stage. A trigger's name contains digests of its owner and definition,
 * so the catalog alone shows whether it is missing or stale. Each method begins its own transactions.
 */
record TriggerInstaller(CaptureContext context, Catalog catalog, TriggerDialect dialect, int stageId) {

    /** Writers queue behind a statement that waits for a table lock, so it times out early and is retried. */
    static final Duration LOCK_TIMEOUT = Duration.ofMillis(250);

    private static final String NAME_PREFIX = "outbox_";

    /**
     * The DDL that makes a table's triggers match {@code spec}.
     *
     * @param statements empty if the triggers are current
     * @param hasGap whether a trigger is missing or disabled, so that changes may be unrecorded
     * @param limitations why some changes of the table fire no trigger
     */
    record Plan(TriggerSpec spec, List<String> statements, boolean hasGap, List<String> limitations) {}

    Map<TableName, Plan> planInstallation(List<TriggerSpec> specs) {
        Map<TableName, Plan> plans = new HashMap<>();
        context.transactions().run(() -> {
            Map<TableName, RequiredTriggers> required = dialect.getRequiredTriggers(specs);
            String prefix = specs.size() == 1
                    ? buildOwnerPrefix(specs.getFirst().table().name())
                    : NAME_PREFIX;
            Map<String, List<InstalledTrigger>> byOwner = dialect.listInstalledTriggers(prefix).stream()
                    .collect(Collectors.groupingBy(trigger -> trigger.name().replaceFirst("_._\\w{8}$", "_")));
            for (TriggerSpec spec : specs) {
                TableName table = spec.tableName();
                List<InstalledTrigger> installed = byOwner.getOrDefault(buildOwnerPrefix(table), List.of());
                plans.put(table, planTable(spec, requireNonNull(required.get(table)), installed));
            }
        });
        return plans;
    }

    /** The triggers may be on a table that has been renamed. */
    List<String> planRemoval(TableName table) {
        List<InstalledTrigger> installed =
                context.transactions().execute(() -> dialect.listInstalledTriggers(buildOwnerPrefix(table)));
        return installed.isEmpty()
                ? List.of()
                : dialect.buildReplacement(
                        List.of(), installed, installed.getFirst().table());
    }

    /** Retries for {@code timeout} while other transactions lock the table. */
    void installTriggers(Plan plan, Duration timeout) {
        TableName table = plan.spec().table().name();
        Supplier<List<String>> planner =
                () -> requireNonNull(planInstallation(List.of(plan.spec())).get(table))
                        .statements();
        executeWithRetry("install the triggers of table " + table, timeout, plan.statements(), planner);
    }

    void removeTriggers(TableName table, Duration timeout) {
        executeWithRetry(
                "remove the triggers of table " + table, timeout, planRemoval(table), () -> planRemoval(table));
    }

    private Plan planTable(TriggerSpec spec, RequiredTriggers required, List<InstalledTrigger> installed) {
        TableName table = spec.tableName();
        List<String> creations = new ArrayList<>();
        List<InstalledTrigger> obsolete = new ArrayList<>(installed);
        boolean hasGap = false;
        for (Trigger trigger : required.triggers()) {
            String eventPrefix = buildOwnerPrefix(table) + trigger.event() + "_";
            String name = eventPrefix + computeDigest(trigger.definition(), 8);
            obsolete.removeIf(other ->
                    other.table().equals(trigger.table()) && other.name().equals(name));
            if (!installed.contains(new InstalledTrigger(trigger.table(), name, true, trigger.revision()))) {
                creations.addAll(trigger.creation().apply(eventPrefix, name));
                hasGap |= trigger.table().equals(table)
                        && installed.stream()
                                .filter(other ->
                                        other.enabled() && other.table().equals(table))
                                .noneMatch(other -> other.name().startsWith(eventPrefix));
            }
        }
        boolean current = creations.isEmpty() && obsolete.isEmpty();
        List<String> statements = current ? List.of() : dialect.buildReplacement(creations, obsolete, table);
        List<String> limitations = new ArrayList<>(required.limitations());
        spec.excludedColumns().stream()
                .filter(spec.table().key()::contains)
                .forEach(column -> limitations.add("its primary key column " + column + " is excluded"));
        return new Plan(spec, statements, hasGap, limitations);
    }

    private void executeWithRetry(String task, Duration timeout, List<String> initial, Supplier<List<String>> planner) {
        long deadline = System.nanoTime() + timeout.toNanos();
        for (List<String> statements = initial; !statements.isEmpty(); statements = planner.get()) {
            try {
                executeStatements(statements);
                return;
            } catch (DataAccessException e) {
                if (!dialect.isConflict(e)) {
                    throw new OutboxException(
                            "Cannot " + task + ". " + SqlExceptions.getFirstLine(e)
                                    + " A user with the required privileges can run:\n"
                                    + dialect.formatScript(statements),
                            e);
                }
                if (System.nanoTime() - deadline >= 0) {
                    throw new OutboxException(
                            "Cannot " + task
                                    + ": timed out waiting for its lock. End the transactions that hold it, or raise outbox.capture.install-timeout.",
                            e);
                }
                sleepBeforeRetry();
            }
        }
    }

    private void executeStatements(List<String> statements) {
        context.transactions()
                .execute(() -> dialect.withLockTimeout(LOCK_TIMEOUT, () -> {
                    dialect.executeStatements(statements);
                    return true;
                }));
    }

    private static void sleepBeforeRetry() {
        try {
            Thread.sleep(ThreadLocalRandom.current().nextLong(250, 750));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new OutboxException("Interrupted while waiting for a table lock", e);
        }
    }

    /** Two outboxes, and two stages of one outbox, can have triggers on the same table. */
    private String buildOwnerPrefix(TableName table) {
        return NAME_PREFIX + computeDigest(context.qualifySchema("io_outbox.") + stageId + catalog.quote(table), 16)
                + "_";
    }

    private static String computeDigest(String text, int length) {
        return DigestUtils.md5DigestAsHex(text.getBytes(UTF_8)).substring(0, length);
    }
}
