package io.outbox.capture.internal.router;

import io.outbox.capture.internal.connect.ConnectConfig;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Validates the options that the router has not read. Each is known not to affect events, or is rejected. */
final class UnsupportedOptionValidator {

    private static final Logger log = LoggerFactory.getLogger(UnsupportedOptionValidator.class);

    /** Options for connections, log reading, offsets and the runtime, and for column types that the router rejects. */
    private static final Pattern IGNORED_OPTIONS = compileWildcards("""
            name tasks.* database.* driver.* connect.* connector.adapter connection.* plugin.* slot.* publication.*
            replica.identity.* status.update.* xmin.* flush.lsn.source lsn.flush.mode heartbeat.* topic.heartbeat.*
            poll.interval.ms max.batch.size max.queue.* query.* snapshot.* incremental.snapshot.* read.only
            min.row.count.to.stream.results offset.* offsets.* signal.* notification.* schema.history.* schema.refresh.mode
            include.schema.* include.query gtid.* binlog.* inconsistent.schema.handling.mode use.nongraceful.disconnect
            tombstones.on.delete message.key.columns message.prefix.* skip.messages.without.change truncate.handling.mode
            unavailable.value.placeholder toasted.value.placeholder table.ignore.builtin source.struct.version
            hstore.handling.mode interval.handling.mode money.fraction.digits topic.cache.size errors.* retriable.*
            event.processing.failure.handling.mode event.deserialization.failure.handling.mode
            event.converting.failure.handling.mode custom.metric.tags config.* streaming.delay.ms executor.* guardrail.*
            openlineage.* record.processing.* admin.override.* consumer.override.* predicates predicates.*
            """);

    /** These do not change the serialized bytes, but need an equivalent outside the router. */
    private static final Pattern WARNED_OPTIONS =
            compileWildcards("topic.creation.* producer.override.* exactly.once.support transaction.boundary*");

    private static final Pattern PARTITIONING_OPTIONS =
            Pattern.compile("producer\\.(override\\.)?(partitioner|interceptor)\\..*");

    private UnsupportedOptionValidator() {}

    static void validateOptions(ConnectConfig connector, @Nullable ConnectConfig worker) {
        String snapshotModes = "initial never no_data schema_only when_needed exported recovery schema_only_recovery";
        connector.getChoice("snapshot.mode", snapshotModes.split(" ", -1));
        connector.getChoice("provide.transaction.metadata", "false");
        connector.getChoice("field.name.adjustment.mode", "none");
        connector.getChoice("sanitize.field.names", "false");
        connector.getChoice("include.unknown.datatypes", "false");
        connector.getChoice("bigint.unsigned.handling.mode", "long");
        for (String name : connector.listUnreadOptions()) {
            if (PARTITIONING_OPTIONS.matcher(name).matches()
                    || !(IGNORED_OPTIONS.matcher(name).matches()
                            || WARNED_OPTIONS.matcher(name).matches())) {
                throw createError(connector, name);
            }
        }
        if (worker != null) {
            for (String name : worker.listUnreadOptions()) {
                if (PARTITIONING_OPTIONS.matcher(name).matches()) {
                    throw createError(worker, name);
                }
            }
        }
        List<String> notable = connector.listUnreadOptions().stream()
                .filter(WARNED_OPTIONS.asMatchPredicate())
                .toList();
        if (!notable.isEmpty()) {
            log.warn(
                    "The router ignores {} in {}. It creates no topics, delivers at least once, and takes its"
                            + " producer's settings from outbox.kafka.",
                    notable,
                    connector);
        }
    }

    private static RuntimeException createError(ConnectConfig file, String name) {
        return file.createError(name, "is not supported, and could change the events. Remove it if it does not");
    }

    private static Pattern compileWildcards(String names) {
        return Pattern.compile(
                names.strip().replace(".", "\\.").replace("*", ".*").replaceAll("\\s+", "|"));
    }
}
