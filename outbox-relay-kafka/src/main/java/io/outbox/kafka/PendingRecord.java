package io.outbox.kafka;

import io.outbox.Header;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import io.outbox.sink.SizeLimit;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The delivery state of one record within a {@link BatchSender}. */
final class PendingRecord {

    final OutboxRecord record;
    int partition;

    /** Null while the record may still be sent. */
    @Nullable
    Outcome outcome;

    /** True if its producer batch was rejected. It is resent in a batch of its own to identify the invalid record. */
    boolean needsIsolation;

    PendingRecord(OutboxRecord record) {
        this.record = record;
    }

    TopicPartition getTopicPartition() {
        return new TopicPartition(record.topic(), partition);
    }

    long estimateBytes() {
        long bytes = SizeLimit.EVENT_OVERHEAD + getLength(record.key()) + getLength(record.payload());
        for (Header header : record.headers()) {
            bytes += header.name().length() + getLength(header.value());
        }
        return bytes;
    }

    private static long getLength(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
    }

    ProducerRecord<byte[], byte[]> toProducerRecord() {
        ProducerRecord<byte[], byte[]> result =
                new ProducerRecord<>(record.topic(), partition, record.timestamp(), record.key(), record.payload());
        record.headers().forEach(header -> result.headers().add(header.name(), header.value()));
        return result;
    }
}
