package io.outbox.boot;

import static java.util.Objects.requireNonNullElse;

import io.outbox.capture.Capture;
import io.outbox.capture.change.DecimalHandlingMode;
import io.outbox.capture.change.Operation;
import io.outbox.capture.poll.PollMethod;
import io.outbox.capture.poll.PollSettings;
import io.outbox.capture.router.RouterSettings;
import io.outbox.capture.trigger.TriggerSettings;
import io.outbox.capture.trigger.TruncateHandlingMode;
import io.outbox.jdbc.Outbox;
import java.util.stream.Collectors;
import org.springframework.boot.io.ApplicationResourceLoader;
import org.springframework.core.io.Resource;

/** Builds capture from Boot's settings. It needs outbox-capture. */
public final class CaptureFactory {

    private CaptureFactory() {}

    /** Returns a capture that is not started, and has changed nothing in the database. */
    public static Capture of(Outbox outbox, OutboxProperties properties) {
        return of(outbox, properties, new PollDataSourceRegistry());
    }

    static Capture of(Outbox outbox, OutboxProperties properties, PollDataSourceRegistry dataSources) {
        CaptureProperties capture = properties.capture();
        Capture.Builder builder = Capture.builder(outbox).triggers(toTriggerSettings(capture));
        capture.poll()
                .forEach((name, source) -> builder.poll(toPollSettings(name, source, capture)
                        .dataSource(dataSources.createDataSource(name, source))
                        .build()));
        OutboxProperties.Router router = properties.router();
        if (router.connector() != null) {
            builder.router(new RouterSettings(
                    resolveResource(router.connector()),
                    router.worker() == null ? null : resolveResource(router.worker())));
        } else if (router.worker() != null) {
            throw new IllegalArgumentException("outbox.router.connector is required with outbox.router.worker.");
        }
        return builder.build();
    }

    /** Without a prefix such as classpath:, it is a path. */
    private static Resource resolveResource(String location) {
        return ApplicationResourceLoader.get().getResource(location.strip());
    }

    private static PollSettings.Builder toPollSettings(String name, PollProperties source, CaptureProperties capture) {
        if (source.table() == null || source.method() == null) {
            throw new IllegalArgumentException("outbox.capture.poll." + name + " needs a table and a method.");
        }
        return PollSettings.builder(
                        name, source.table(), PollMethod.valueOf(source.method().name()))
                .column(source.column())
                .key(source.key())
                .excludeColumns(source.excludeColumns())
                .flagValues(source.pending(), source.done())
                .snapshot(requireNonNullElse(source.snapshot(), capture.snapshot()))
                .interval(source.interval())
                .sweepInterval(source.sweepInterval())
                .batchSize(source.batchSize())
                .topicPrefix(requireNonNullElse(source.topicPrefix(), capture.topicPrefix()))
                .decimals(DecimalHandlingMode.valueOf(capture.decimals().name()))
                .tombstones(capture.tombstones());
    }

    static TriggerSettings toTriggerSettings(CaptureProperties capture) {
        return new TriggerSettings(
                capture.tables(),
                capture.excludeTables(),
                capture.excludeColumns(),
                capture.includeColumns(),
                capture.operations().isEmpty()
                        ? TriggerSettings.DEFAULTS.operations()
                        : capture.operations().stream()
                                .map(chosen -> Operation.valueOf(chosen.name()))
                                .collect(Collectors.toSet()),
                TruncateHandlingMode.valueOf(capture.truncates().name()),
                capture.topicPrefix(),
                DecimalHandlingMode.valueOf(capture.decimals().name()),
                capture.tombstones(),
                capture.snapshot(),
                capture.snapshotChunkSize(),
                capture.install(),
                capture.installTimeout(),
                capture.checkInterval());
    }
}
