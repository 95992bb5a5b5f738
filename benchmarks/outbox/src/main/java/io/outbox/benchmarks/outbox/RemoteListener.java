package io.outbox.benchmarks.outbox;

import io.outbox.OutboxListener;
import io.outbox.benchmarks.node.RemoteService;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

@Component
@Profile(RemoteService.PROFILE)
class RemoteListener {
    @OutboxListener(
            topic = "${benchmark.topic-prefix}.public.t0",
            group = "remote",
            transactional = false,
            concurrency = RemoteService.CONCURRENCY)
    void sendEvent(String payload) {
        RemoteService.sendEvent(payload);
    }
}
