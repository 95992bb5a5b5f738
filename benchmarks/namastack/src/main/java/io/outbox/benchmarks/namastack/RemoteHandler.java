package io.outbox.benchmarks.namastack;

import io.namastack.outbox.handler.OutboxHandler;
import io.namastack.outbox.handler.OutboxRecordMetadata;
import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.RemoteService;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

@Component
@Profile(RemoteService.PROFILE)
public class RemoteHandler implements OutboxHandler {
    @Override
    public void handle(Object payload, OutboxRecordMetadata metadata) {
        RemoteService.sendEvent(((Event) payload).payload());
    }
}
