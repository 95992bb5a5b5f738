package io.outbox.benchmarks.faults.check;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import javax.sql.DataSource;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;

/**
 * Compares the table {@code entry} with a destination, once nothing writes to either.
 *
 * @param endMillis when the relays were stopped
 */
public record Checker(DataSource database, FaultTimeline timeline, long endMillis) {
    private static final Duration TIMEOUT = Duration.ofMinutes(5);

    private interface RowHandler {
        void handleRow(ResultSet row) throws SQLException;
    }

    /** The topics must have {@code message.timestamp.type=LogAppendTime}. */
    public DeliveryReport checkKafka(String bootstrapServers, List<String> topics) throws SQLException {
        DeliveryComparison comparison = readEntries(topics);
        Map<String, Object> settings = Map.of(
                "bootstrap.servers", bootstrapServers, "max.poll.records", 10_000, "isolation.level", "read_committed");
        try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new ByteArrayDeserializer())) {
            List<TopicPartition> partitions = topics.stream()
                    .flatMap(topic -> consumer.partitionsFor(topic).stream())
                    .map(it -> new TopicPartition(it.topic(), it.partition()))
                    .toList();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            Map<TopicPartition, Long> endOffsets = consumer.endOffsets(partitions);
            Instant deadline = Instant.now().plus(TIMEOUT);
            while (endOffsets.entrySet().stream().anyMatch(end -> consumer.position(end.getKey()) < end.getValue())) {
                if (Instant.now().isAfter(deadline)) {
                    throw new IllegalStateException("Timed out after " + TIMEOUT + " reading up to " + endOffsets);
                }
                consumer.poll(Duration.ofMillis(200)).forEach(record -> addRecord(comparison, record));
            }
        }
        return comparison.createReport(timeline, endMillis);
    }

    /** Reads the rows of {@code group} in the table {@code receipt}. */
    public DeliveryReport checkListener(String group, String topic) throws SQLException {
        DeliveryComparison comparison = readEntries(List.of(topic));
        streamRows(
                "SELECT event_id, account, checksum, received_millis FROM receipt WHERE listener = ? ORDER BY id",
                group,
                row -> comparison.addReceived(
                        row.getString(1), topic, row.getString(2), 0, row.getLong(3), row.getLong(4)));
        return comparison.createReport(timeline, endMillis);
    }

    private DeliveryComparison readEntries(List<String> topics) throws SQLException {
        var comparison = new DeliveryComparison();
        for (String topic : topics) {
            streamRows(
                    "SELECT event_id, account, sequence, checksum, written_millis FROM entry WHERE topic = ?",
                    topic,
                    row -> comparison.addCommitted(
                            row.getString(1), topic, row.getString(2), row.getLong(3), row.getLong(4), row.getLong(5)));
        }
        return comparison;
    }

    private void streamRows(String query, String parameter, RowHandler handler) throws SQLException {
        try (Connection connection = database.getConnection();
                PreparedStatement statement = connection.prepareStatement(query)) {
            // The driver streams rows only inside a transaction.
            connection.setAutoCommit(false);
            statement.setFetchSize(10_000);
            statement.setString(1, parameter);
            try (ResultSet row = statement.executeQuery()) {
                while (row.next()) {
                    handler.handleRow(row);
                }
            }
        }
    }

    private static void addRecord(DeliveryComparison comparison, ConsumerRecord<String, byte[]> record) {
        Header id = record.headers().lastHeader("id");
        var checksum = new CRC32();
        checksum.update(requireNonNullElse(record.value(), new byte[0]));
        comparison.addReceived(
                id == null ? "no id" : new String(id.value(), UTF_8),
                record.topic(),
                requireNonNullElse(record.key(), "no key"),
                record.partition(),
                checksum.getValue(),
                record.timestamp());
    }
}
