package io.outbox.boot.monitoring;

import io.outbox.HeldPage;
import io.outbox.OutboxAdmin;
import io.outbox.OutboxException;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.OutboxStatus;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.annotation.RegisterReflectionForBinding;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.actuate.endpoint.InvalidEndpointRequestException;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;

/** {@code /actuator/outbox}. It exposes no payloads, and is read-only unless its access is {@code unrestricted}. */
@Endpoint(id = "outbox", defaultAccess = Access.READ_ONLY)
@RegisterReflectionForBinding(OutboxStatus.class)
public final class OutboxEndpoint {
    private static final int PAGE_SIZE = 100;

    private final Map<String, Outbox> outboxes;

    OutboxEndpoint(Map<String, Outbox> outboxes) {
        this.outboxes = outboxes;
    }

    @ReadOperation
    public Map<String, OutboxStatus> getStatus() {
        Map<String, OutboxStatus> statuses = new TreeMap<>();
        outboxes.forEach((name, outbox) -> statuses.put(name, outbox.status()));
        return statuses;
    }

    /** Returns the first event of each held key; if {@code dead} is true, only dead events. */
    @ReadOperation
    public HeldPage listHeldEvents(
            @Selector String outbox,
            @Selector String subscription,
            @Nullable Boolean dead,
            @Nullable String after,
            @Nullable Integer limit) {
        int pageSize = Objects.requireNonNullElse(limit, PAGE_SIZE);
        return callAdmin(
                outbox,
                subscription,
                admin -> Objects.requireNonNullElse(dead, false)
                        ? admin.dead(subscription, after, pageSize)
                        : admin.held(subscription, after, pageSize));
    }

    /** Returns the number of retried or discarded events. */
    @WriteOperation
    public Map<String, Long> executeAction(
            @Selector String outbox, @Selector String subscription, String action, @Nullable String id) {
        return Map.of("events", callAdmin(outbox, subscription, admin -> switch (action) {
            case "pause" -> {
                admin.pause(subscription);
                yield 0L;
            }
            case "resume" -> {
                admin.resume(subscription);
                yield 0L;
            }
            case "retry-dead" -> admin.retryDead(subscription);
            case "retry" -> applyToEvent(id, event -> admin.retry(subscription, event));
            case "discard" -> applyToEvent(id, event -> admin.discard(subscription, event));
            default -> throw createBadRequest("The action must be pause, resume, retry, retry-dead or discard.");
        }));
    }

    private static long applyToEvent(@Nullable String id, Function<String, Boolean> action) {
        if (id == null || !action.apply(id)) {
            throw createBadRequest("The id must be that of the first held or dead event of a key.");
        }
        return 1;
    }

    private <T> T callAdmin(String outbox, String subscription, Function<OutboxAdmin, T> call) {
        Outbox instance = outboxes.get(outbox);
        if (instance == null) {
            throw createBadRequest("Unknown outbox. Valid names: " + String.join(", ", outboxes.keySet()));
        }
        OutboxAdmin admin = instance.admin();
        if (admin.estimatedBacklog().stream()
                .noneMatch(backlog -> backlog.subscription().equals(subscription))) {
            throw createBadRequest("The outbox " + outbox + " has no such subscription.");
        }
        try {
            return call.apply(admin);
        } catch (IllegalArgumentException | OutboxException e) {
            throw createBadRequest(String.valueOf(e.getMessage()));
        }
    }

    private static InvalidEndpointRequestException createBadRequest(String reason) {
        return new InvalidEndpointRequestException(reason, reason);
    }
}
