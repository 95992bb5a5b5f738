package io.outbox.rabbitmq;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AlreadyClosedException;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ShutdownSignalException;
import io.outbox.rabbitmq.BrokerConnection.ChannelClosed;
import io.outbox.rabbitmq.BrokerConnection.Confirm;
import io.outbox.rabbitmq.BrokerConnection.ConnectionBlocked;
import io.outbox.rabbitmq.BrokerConnection.Returned;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One call of {@link RabbitMqSink#deliver}. A queue at its length limit can reject one message and accept the next, so
 * a record is published only after the previous record of its key is confirmed. Different keys are pipelined.
 */
final class BatchPublisher {

    /** Bounds the duplicates that a closed channel causes. */
    static final int MAX_UNCONFIRMED = 1024;

    private static final byte[] EMPTY_BODY = {};

    private final RabbitMqSettings settings;
    private final List<PendingRecord> batch = new ArrayList<>();
    private final Deque<PendingRecord> publishable = new ArrayDeque<>();
    private final NavigableMap<Long, PendingRecord> unconfirmed = new TreeMap<>();
    private final Map<String, Outcome> blockedTopics = new HashMap<>();
    private int maxUnconfirmed;

    BatchPublisher(List<OutboxRecord> records, RabbitMqSettings settings, int maxUnconfirmed) {
        this.settings = settings;
        this.maxUnconfirmed = maxUnconfirmed;
        Map<Object, PendingRecord> lastByKey = new HashMap<>();
        for (OutboxRecord record : records) {
            var pending = new PendingRecord(record);
            batch.add(pending);
            PendingRecord previous = lastByKey.put(record.orderingKey(), pending);
            if (previous == null) {
                publishable.add(pending);
            } else {
                previous.nextOfKey = pending;
            }
        }
    }

    /** Publishes while {@code allowsPublishing}, and returns when no message is unconfirmed. Throws on an outage. */
    void publishBatch(BrokerConnection connection, BooleanSupplier allowsPublishing)
            throws IOException, TimeoutException, InterruptedException {
        Channel channel = connection.getChannel();
        while (true) {
            while (!publishable.isEmpty() && unconfirmed.size() < maxUnconfirmed && allowsPublishing.getAsBoolean()) {
                publishRecord(channel, publishable.remove());
            }
            if (unconfirmed.isEmpty()) {
                return;
            }
            switch (connection.takeNotification()) {
                case Confirm confirm -> handleConfirm(confirm);
                case Returned returned -> handleReturn(returned);
                case ConnectionBlocked _ -> {
                    if (connection.getAlarmReason() != null) {
                        throw new IOException("A resource alarm blocks the connection");
                    }
                }
                case ChannelClosed(ShutdownSignalException cause) -> {
                    handleChannelError(cause);
                    channel = connection.getChannel();
                }
            }
        }
    }

    List<Outcome> getOutcomes(Outcome defaultOutcome) {
        return batch.stream()
                .map(pending -> pending.outcome == null ? defaultOutcome : pending.outcome)
                .toList();
    }

    private void publishRecord(Channel channel, PendingRecord pending) throws IOException {
        OutboxRecord record = pending.record;
        pending.outcome = blockedTopics.get(record.topic());
        if (pending.outcome != null) {
            return;
        }
        AMQP.BasicProperties properties;
        try {
            properties = MessageMapper.toProperties(
                    record, settings.contentType(), channel.getConnection().getFrameMax());
        } catch (IllegalArgumentException e) {
            pending.outcome = new Outcome.Refused(String.valueOf(e.getMessage()));
            return;
        }
        unconfirmed.put(channel.getNextPublishSeqNo(), pending);
        try {
            byte[] body = record.payload() == null ? EMPTY_BODY : record.payload();
            channel.basicPublish(settings.exchange(), record.topic(), /* mandatory= */ true, properties, body);
        } catch (AlreadyClosedException _) {
            // The ChannelClosed notification follows, and covers every unconfirmed record.
        }
    }

    private void handleConfirm(Confirm confirm) {
        long last = confirm.sequenceNumber();
        Map<Long, PendingRecord> confirmed = unconfirmed.subMap(confirm.multiple() ? 0 : last, true, last, true);
        for (PendingRecord pending : confirmed.values()) {
            String topic = pending.record.topic();
            if (pending.returned) {
                pending.outcome = new Outcome.Blocked("Exchange \"" + settings.exchange() + "\" routes the routing key "
                        + topic + " to no queue. Declare "
                        + (settings.exchange().isEmpty() ? "that queue." : "a binding."));
            } else if (!confirm.acknowledged()) {
                pending.outcome = new Outcome.Blocked("RabbitMQ rejected a message with routing key " + topic
                        + " (basic.nack). A queue may be at its length limit, or unavailable.");
            } else {
                pending.outcome = Outcome.DELIVERED;
                if (pending.nextOfKey != null) {
                    publishable.add(pending.nextOfKey);
                }
            }
        }
        confirmed.clear();
    }

    /** A return precedes its confirm, and has no sequence number. Marking every match can cause only a duplicate. */
    private void handleReturn(Returned returned) {
        for (PendingRecord pending : unconfirmed.values()) {
            pending.returned |= pending.record.id().equals(returned.messageId())
                    && pending.record.topic().equals(returned.routingKey());
        }
    }

    /** The broker does not say which message closed the channel, so the unconfirmed ones are bisected. */
    private void handleChannelError(ShutdownSignalException cause) {
        if (!(cause.getReason() instanceof AMQP.Channel.Close close)) {
            throw cause;
        }
        List<PendingRecord> candidates = List.copyOf(unconfirmed.values());
        unconfirmed.clear();
        if (close.getReplyCode() == AMQP.NOT_FOUND) {
            // The exchange does not exist, which affects every topic.
            batch.forEach(
                    pending -> blockedTopics.put(pending.record.topic(), new Outcome.Blocked(close.getReplyText())));
        } else if (candidates.size() > 1) {
            maxUnconfirmed = candidates.size() / 2;
        } else {
            maxUnconfirmed = MAX_UNCONFIRMED;
            PendingRecord failed = candidates.getFirst();
            if (close.getReplyCode() == AMQP.PRECONDITION_FAILED) {
                failed.outcome = new Outcome.Refused(close.getReplyText());
                return;
            }
            blockedTopics.put(failed.record.topic(), new Outcome.Blocked(close.getReplyText()));
        }
        candidates.reversed().forEach(publishable::addFirst);
    }

    private static final class PendingRecord {
        private final OutboxRecord record;
        private @Nullable PendingRecord nextOfKey;
        private @Nullable Outcome outcome;
        private boolean returned;

        PendingRecord(OutboxRecord record) {
            this.record = record;
        }
    }
}
