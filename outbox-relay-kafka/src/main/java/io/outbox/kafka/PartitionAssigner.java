package io.outbox.kafka;

import io.outbox.sink.OutboxRecord;
import io.outbox.sink.Outcome;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/** Assigns the records of one topic to partitions. */
sealed interface PartitionAssigner {

    /** Sets the partition of {@code pending}, or its outcome if it cannot be sent. */
    void assignPartition(PendingRecord pending);

    static PartitionAssigner of(List<PartitionInfo> partitions, TopicHealthCache healthCache) {
        Map<Integer, String> errors = new HashMap<>();
        List<Integer> available = new ArrayList<>();
        for (PartitionInfo info : partitions) {
            TopicPartition partition = new TopicPartition(info.topic(), info.partition());
            String error = info.leader() == null
                    ? "Partition " + partition + " has no leader"
                    : healthCache.findError(partition);
            if (error == null) {
                available.add(info.partition());
            } else {
                errors.put(info.partition(), error);
            }
        }
        int nullKeyPartition = available.isEmpty()
                ? 0
                : available.get(ThreadLocalRandom.current().nextInt(available.size()));
        return new TopicAvailable(partitions.size(), errors, nullKeyPartition);
    }

    /** No record of the topic can be sent. */
    record TopicUnavailable(Outcome outcome) implements PartitionAssigner {

        @Override
        public void assignPartition(PendingRecord pending) {
            pending.outcome = outcome;
        }
    }

    /** Partitions keys as Kafka's producer does, but before sending, so that no send waits for an offline partition. */
    record TopicAvailable(int partitionCount, Map<Integer, String> errors, int nullKeyPartition)
            implements PartitionAssigner {

        @Override
        public void assignPartition(PendingRecord pending) {
            OutboxRecord record = pending.record;
            if (record.partition() != null) {
                pending.partition = record.partition();
            } else if (record.key() == null) {
                pending.partition = nullKeyPartition;
            } else {
                pending.partition = Utils.toPositive(Utils.murmur2(record.key())) % partitionCount;
            }
            if (pending.partition < 0 || pending.partition >= partitionCount) {
                pending.outcome =
                        new Outcome.Refused("Topic " + record.topic() + " has no partition " + pending.partition);
            } else if (record.timestamp() != null && record.timestamp() < 0) {
                pending.outcome = new Outcome.Refused("Kafka rejects the negative timestamp " + record.timestamp());
            } else if (!errors.isEmpty() && errors.containsKey(pending.partition)) {
                pending.outcome = new Outcome.Blocked(errors.get(pending.partition));
            }
        }
    }
}
