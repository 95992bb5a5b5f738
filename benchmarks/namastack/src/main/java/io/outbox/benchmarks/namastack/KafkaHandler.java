package io.outbox.benchmarks.namastack;

import io.namastack.outbox.handler.OutboxHandler;
import io.namastack.outbox.handler.OutboxRecordMetadata;
import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.ProducerFactory;
import io.outbox.benchmarks.node.RemoteService;
import io.outbox.benchmarks.node.TuningGoal;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.Producer;
import org.springframework.context.annotation.Profile;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Waits for each acknowledgement, because namastack completes a record as soon as its handler returns. */
@Component
@Profile("!" + RemoteService.PROFILE)
public class KafkaHandler implements OutboxHandler {
    private final Producer<String, String> producer;

    KafkaHandler(Environment environment) {
        producer = new ProducerFactory(environment).create(TuningGoal.THROUGHPUT);
    }

    @Override
    public void handle(Object payload, OutboxRecordMetadata metadata) {
        try {
            producer.send(ProducerFactory.createRecord(Event.generateId().toString(), (Event) payload))
                    .get();
        } catch (InterruptedException | ExecutionException e) {
            throw new IllegalStateException(e);
        }
    }
}
