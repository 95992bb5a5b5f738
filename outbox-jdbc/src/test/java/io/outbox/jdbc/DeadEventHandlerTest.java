package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.DeadEventHandler;
import io.outbox.Listener;
import io.outbox.NonRetryableEventException;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.settings.RelaySettings;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class DeadEventHandlerTest {

    @AutoClose
    private final OutboxFixture fixture =
            new OutboxFixture(builder -> builder.relay(RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofSeconds(3))));

    private final AtomicInteger callCount = new AtomicInteger();

    @Test
    void movesListenerEventToDeadLetterTopicAtomicallyAfterHandlerFailure() {
        SideEffectLog log = new SideEffectLog(fixture);
        fixture.outbox.listen(Listener.of("orders", "billing", String.class, payload -> {
            if (payload.equals("invalid")) {
                throw new NonRetryableEventException("invalid order");
            }
            log.addEntry("billing", payload);
        }));
        fixture.outbox.listen(Listener.ofEvents(
                "orders.dlt",
                "audit",
                String.class,
                event ->
                        log.addEntry("dlt", event.key() + " " + event.payload() + " " + event.header("subscription"))));
        fixture.outbox.handleDeadEvents((dead, publisher) -> {
            publisher.publish(dead.copyTo(dead.event().topic() + ".dlt").header("subscription", dead.subscription()));
            if (callCount.incrementAndGet() == 1) {
                throw new AssertionError("first call fails");
            }
            return DeadEventHandler.Action.DISCARD;
        });
        fixture.commitEvents("key", "1", "invalid", "2");

        fixture.outbox.startRelay();

        log.awaitEntries("billing", "1", "2");
        log.awaitEntries("dlt", "key invalid billing:orders");
        assertThat(callCount).hasValue(2);
    }

    @Test
    void keptBrokerEventIsHandledOncePerDeath() {
        List<String> payloads = new CopyOnWriteArrayList<>();
        fixture.sink.rejectBadPayloads();
        fixture.outbox.handleDeadEvents((dead, _) -> {
            payloads.add(dead.subscription() + " "
                    + RecordingSink.decodeUtf8(dead.event().payload()));
            return DeadEventHandler.Action.KEEP;
        });
        UUID id = fixture.commitEvents("a", "bad 1").getFirst();
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(payloads).isNotEmpty());

        fixture.commitEvents("b", "bad 2");
        waitUntil(() -> assertThat(payloads).containsExactly("broker bad 1", "broker bad 2"));
        assertThat(fixture.admin.retry(OutboxAdmin.BROKER, id.toString())).isTrue();

        waitUntil(() -> assertThat(payloads).containsExactly("broker bad 1", "broker bad 2", "broker bad 1"));
    }

    @Test
    void hangingHandlerBlocksNeitherRelayNorOtherDeadEvents() {
        Semaphore hang = new Semaphore(0);
        fixture.sink.rejectBadPayloads();
        fixture.outbox.handleDeadEvents((dead, _) -> {
            callCount.incrementAndGet();
            if ("hang".equals(dead.event().key())) {
                hang.acquireUninterruptibly();
            }
            return DeadEventHandler.Action.DISCARD;
        });
        fixture.commitEvents("hang", "bad 1");
        fixture.outbox.startRelay();
        waitUntil(() -> assertThat(callCount).hasValue(1));

        try {
            fixture.commitEvents("other", "bad 2", "follower");

            waitUntil(() -> assertThat(fixture.sink.getPayloads()).containsExactly("follower"));
            assertThat(fixture.getBrokerBacklog().dead()).isOne();
        } finally {
            hang.release(100);
        }
        waitUntil(() -> assertThat(fixture.getBrokerBacklog().dead()).isZero());
    }
}
