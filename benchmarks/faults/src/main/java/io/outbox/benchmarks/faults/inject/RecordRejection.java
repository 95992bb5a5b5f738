package io.outbox.benchmarks.faults.inject;

import io.outbox.benchmarks.faults.cluster.Cluster;
import io.outbox.benchmarks.faults.cluster.Retries;
import io.outbox.benchmarks.faults.ledger.Ledger;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.AlterConfigOp.OpType;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;

/** Lowers a topic's size limit until its large events are dead, then restores it and retries them. */
record RecordRejection(Cluster cluster) {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    void inject(Duration durationAfterDeadEvent) throws InterruptedException {
        alterLimit(OpType.SET);
        cluster.getMonitor().awaitDeadEvent(TIMEOUT);
        Thread.sleep(durationAfterDeadEvent);
        alterLimit(OpType.DELETE);
        // The broker applies the change a little later, and a round that began before it may still be rejected.
        Thread.sleep(Duration.ofSeconds(1));
        cluster.getMonitor().retryDead();
    }

    private void alterLimit(OpType operation) {
        var topic = new ConfigResource(ConfigResource.Type.TOPIC, Ledger.MIXED_TOPIC);
        var limit = new ConfigEntry("max.message.bytes", String.valueOf(Ledger.LARGE_BYTES));
        Retries.get(() -> cluster.getKafka()
                .admin()
                .incrementalAlterConfigs(Map.of(topic, List.of(new AlterConfigOp(limit, operation))))
                .all()
                .get());
    }
}
