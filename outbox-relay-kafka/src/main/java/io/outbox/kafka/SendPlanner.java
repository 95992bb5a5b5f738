package io.outbox.kafka;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import io.outbox.sink.Outcome;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Selects the records of the next {@link SendAttempt}. */
final class SendPlanner {

    private SendPlanner() {}

    /** Each producer batch allocates {@code batch.size} bytes, so filling one partition at a time saves buffer memory. */
    static List<PendingRecord> groupByPartition(List<PendingRecord> sendable) {
        var groups =
                sendable.stream().collect(groupingBy(PendingRecord::getTopicPartition, LinkedHashMap::new, toList()));
        return groups.values().stream().flatMap(List::stream).toList();
    }

    /** Returns the records that have no outcome and follow no failed record with the same key. */
    static List<PendingRecord> findSendableRecords(List<PendingRecord> records) {
        List<PendingRecord> sendable = new ArrayList<>();
        Set<Object> failedKeys = new HashSet<>();
        for (PendingRecord pending : records) {
            if (pending.outcome == null) {
                if (failedKeys.isEmpty() || !failedKeys.contains(pending.record.orderingKey())) {
                    sendable.add(pending);
                }
            } else if (!(pending.outcome instanceof Outcome.Delivered)) {
                failedKeys.add(pending.record.orderingKey());
            }
        }
        return sendable;
    }

    /**
     * Normally selects all records. After a failure it selects only the first record of each key, so that another
     * failure closes no producer. So it does if {@code hasRecentFailure} and keys average at most 8 records.
     */
    static SendPlan planAttempt(List<PendingRecord> sendable, boolean afterFailure, boolean hasRecentFailure) {
        if (!afterFailure && !hasRecentFailure) {
            return new SendPlan(sendable, sendable.size() == 1);
        }
        Set<Object> keys = new HashSet<>();
        List<PendingRecord> firstOfKey = sendable.stream()
                .filter(pending -> keys.add(pending.record.orderingKey()))
                .toList();
        Set<TopicPartition> partitions = new HashSet<>();
        List<PendingRecord> isolatedRecords = firstOfKey.stream()
                .filter(pending -> pending.needsIsolation && partitions.add(pending.getTopicPartition()))
                .toList();
        if (!isolatedRecords.isEmpty()) {
            return new SendPlan(isolatedRecords, true);
        }
        List<PendingRecord> selected = afterFailure || firstOfKey.size() * 8 >= sendable.size() ? firstOfKey : sendable;
        return new SendPlan(selected, selected.size() == 1);
    }

    /** Returns the longest prefix of {@code records} within {@code maxBytes}, and at least one record. */
    static List<PendingRecord> limitBytes(List<PendingRecord> records, int maxBytes) {
        long totalBytes = records.getFirst().estimateBytes();
        for (int count = 1; count < records.size(); count++) {
            totalBytes += records.get(count).estimateBytes();
            if (totalBytes > maxBytes) {
                return records.subList(0, count);
            }
        }
        return records;
    }

    /** If {@code isolated}, no two records share a partition or producer batch, so each error has one cause. */
    record SendPlan(List<PendingRecord> records, boolean isolated) {}
}
