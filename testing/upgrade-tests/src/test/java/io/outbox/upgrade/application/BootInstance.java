package io.outbox.upgrade.application;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.OutboxAdmin;
import io.outbox.OutboxEvent;
import io.outbox.OutboxListener;
import io.outbox.ReceivedEvent;
import io.outbox.Replay;
import io.outbox.jdbc.Outbox;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import io.outbox.upgrade.Instance;
import io.outbox.upgrade.Message;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;

/** A Spring Boot application that uses only the release's API, so that the same class files run on both builds. */
public final class BootInstance implements Instance {
    private static final String FAIL_PROPERTY = "upgrade.fail";

    private final ConfigurableApplicationContext context;
    private final Outbox outbox;
    private final TransactionTemplate transactions;

    public BootInstance(Map<String, String> properties, List<Message> delivered) {
        var sink = new RecordingSink(delivered, Boolean.parseBoolean(properties.get(FAIL_PROPERTY)));
        context = new SpringApplicationBuilder(Application.class)
                .properties(new HashMap<String, Object>(properties))
                .registerShutdownHook(false)
                .initializers(it -> it.getBeanFactory().registerSingleton("sink", sink))
                .run();
        outbox = context.getBean(Outbox.class);
        transactions = context.getBean(TransactionTemplate.class);
    }

    @Override
    public List<UUID> publish(List<Message> messages) {
        return transactions.execute(_ -> messages.stream()
                .map(message -> outbox.publisher().publish(toEvent(message)))
                .toList());
    }

    @Override
    public UUID publishDelayed(Message message, Instant deliverAt) {
        return transactions.execute(
                _ -> outbox.publisher().publish(toEvent(message).deliverAt(deliverAt)));
    }

    @Override
    public boolean cancelDelayed(UUID id) {
        return outbox.admin().cancel(id);
    }

    @Override
    public boolean processOnce(String id) {
        return transactions.execute(_ -> outbox.inbox().once("consumer", id, () -> {}));
    }

    @Override
    public Map<String, Counts> getBacklog() {
        return outbox.admin().backlog().stream()
                .collect(Collectors.toMap(
                        it -> it.subscription(), it -> new Counts(it.paused(), it.queued(), it.held(), it.dead())));
    }

    @Override
    public List<String> getLocalTopics() {
        return outbox.admin().localTopics();
    }

    @Override
    public void setPaused(String subscription, boolean paused) {
        if (paused) {
            outbox.admin().pause(subscription);
        } else {
            outbox.admin().resume(subscription);
        }
    }

    @Override
    public long retryDead(String subscription) {
        return outbox.admin().retryDead(subscription);
    }

    @Override
    public long replayHistory(String topic) {
        return outbox.admin().replay(Replay.into(OutboxAdmin.BROKER).topic(topic));
    }

    @Override
    public void setRelayRunning(boolean running) {
        if (running) {
            outbox.startRelay();
        } else {
            outbox.stopRelay();
        }
    }

    @Override
    public void close() {
        context.close();
    }

    private static OutboxEvent toEvent(Message message) {
        OutboxEvent event = OutboxEvent.to(message.topic());
        event = message.key() == null ? event : event.key(message.key());
        event = message.payload() == null ? event : event.payload(message.payload());
        for (var header : message.headers().entrySet()) {
            event = event.header(header.getKey(), header.getValue());
        }
        return event;
    }

    @EnableAutoConfiguration
    static class Application {
        private final JdbcTemplate jdbc;
        private final boolean failing;

        Application(JdbcTemplate jdbc, Environment environment) {
            this.jdbc = jdbc;
            failing = environment.getProperty(FAIL_PROPERTY, Boolean.class, false);
        }

        @OutboxListener(topic = TOPIC, group = "billing")
        void recordEvent(ReceivedEvent<String> event) {
            if (failing && DEAD_KEY.equals(event.key())) {
                throw new IllegalStateException("Injected listener failure");
            }
            jdbc.update("INSERT INTO received (event_key, payload) VALUES (?, ?)", event.key(), event.payload());
        }
    }

    private record RecordingSink(List<Message> delivered, boolean failing) implements OutboxSink {
        @Override
        public List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) {
            Set<Object> failedKeys = new HashSet<>();
            return records.stream()
                    .map(record -> deliverRecord(record, failedKeys))
                    .toList();
        }

        private Outcome deliverRecord(OutboxRecord record, Set<Object> failedKeys) {
            String key = decode(record.key());
            if (failing && (DEAD_KEY.equals(key) || HELD_KEY.equals(key))) {
                if (!failedKeys.add(record.orderingKey())) {
                    return Outcome.UNSENT;
                }
                return DEAD_KEY.equals(key) ? new Outcome.Refused("Injected") : new Outcome.Blocked("Injected");
            }
            Map<String, String> headers = new HashMap<>();
            record.headers().forEach(header -> headers.put(header.name(), header.text()));
            headers.put("id", record.id());
            delivered.add(new Message(record.topic(), key, decode(record.payload()), headers));
            return Outcome.DELIVERED;
        }

        private static String decode(byte[] bytes) {
            return bytes == null ? null : new String(bytes, UTF_8);
        }
    }
}
