package io.outbox.testdebezium.isolated;

import io.debezium.embedded.Connect;
import io.debezium.engine.DebeziumEngine;
import io.outbox.testdebezium.Engine;
import io.outbox.testdebezium.Message;
import java.lang.management.ManagementFactory;
import java.sql.Driver;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

public final class EmbeddedEngine implements Engine {
    private static final Duration TIMEOUT = Duration.ofMinutes(2);

    private final List<SourceRecord> records = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Exception> termination = new CompletableFuture<>();
    private @Nullable DebeziumEngine<?> engine;

    @Override
    public void start(Map<String, String> settings) throws Exception {
        // DriverManager has looked for drivers once already, on the tests' class path.
        ServiceLoader.load(Driver.class).forEach(_ -> {});
        var properties = new Properties();
        properties.putAll(settings);
        engine = DebeziumEngine.create(Connect.class)
                .using(properties)
                .using((_, message, error) -> termination.complete(new IllegalStateException(message, error)))
                .notifying(event -> records.add(event.value()))
                .build();
        Thread.ofPlatform().daemon().name("debezium").start(engine);

        MBeanServer beans = ManagementFactory.getPlatformMBeanServer();
        var streaming = new ObjectName(
                "debezium.*:type=connector-metrics,context=streaming,server=" + settings.get("topic.prefix") + ",*");
        waitUntil("streaming", () -> {
            for (ObjectName name : beans.queryNames(streaming, null)) {
                if (beans.getAttribute(name, "Connected").equals(true)) {
                    return true;
                }
            }
            return false;
        });
    }

    @Override
    public void awaitRecords(int count) throws Exception {
        waitUntil(count + " records", () -> records.size() >= count);
    }

    @Override
    public List<Message> messages(Map<String, String> settings) throws Exception {
        ConnectWorker worker = new ConnectWorker(settings);
        return records.stream().flatMap(record -> worker.send(record).stream()).toList();
    }

    @Override
    public void stop() throws Exception {
        if (engine != null && !termination.isDone()) {
            engine.close();
        }
    }

    private void waitUntil(String description, Callable<Boolean> condition) throws Exception {
        for (Instant end = Instant.now().plus(TIMEOUT); !condition.call(); Thread.sleep(20)) {
            if (termination.isDone()) {
                throw termination.join();
            }
            if (Instant.now().isAfter(end)) {
                throw new IllegalStateException("Timed out after " + TIMEOUT + " waiting for " + description
                        + "; record count: " + records.size());
            }
        }
    }
}
