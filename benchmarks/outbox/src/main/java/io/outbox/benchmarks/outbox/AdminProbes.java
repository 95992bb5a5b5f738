package io.outbox.benchmarks.outbox;

import static io.outbox.OutboxAdmin.BROKER;

import io.outbox.Backlog;
import io.outbox.OutboxAdmin;
import io.outbox.benchmarks.node.Probe;
import java.util.Map;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

@Configuration(proxyBeanMethods = false)
class AdminProbes {
    @Bean
    Probe backlogCounts(OutboxAdmin admin) {
        return _ -> {
            Backlog backlog = admin.backlog().getFirst();
            return Map.of("queued", (double) backlog.queued(), "held", (double) backlog.held(), "dead", (double)
                    backlog.dead());
        };
    }

    @Bean
    Probe eraseFirstKey(OutboxAdmin admin) {
        return topic -> Map.of("erase_followers_ms", measureMillis(() -> admin.erase(topic, "key-0")));
    }

    /** Changes nothing: the erased key has no events, but the search for it is complete. */
    @Bean
    Probe adminCalls(OutboxAdmin admin) {
        return topic -> Map.of(
                "backlog_ms", measureMillis(admin::backlog),
                "estimate_ms", measureMillis(admin::estimatedBacklog),
                "estimated_events", (double) admin.estimatedBacklog().getFirst().queued(),
                "held_page_ms", measureMillis(() -> admin.held(BROKER, null, 100)),
                "dead_page_ms", measureMillis(() -> admin.dead(BROKER, null, 100)),
                "pause_ms", measureMillis(() -> admin.pause(BROKER)),
                "resume_ms", measureMillis(() -> admin.resume(BROKER)),
                "retry_ms", measureMillis(() -> admin.retry(BROKER, "absent")),
                "discard_ms", measureMillis(() -> admin.discard(BROKER, "absent")),
                "erase_ms", measureMillis(() -> admin.erase(topic, "absent")));
    }

    private static double measureMillis(Runnable call) {
        long start = System.nanoTime();
        call.run();
        return (System.nanoTime() - start) / 1e6;
    }
}
