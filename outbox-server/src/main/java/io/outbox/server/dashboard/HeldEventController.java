package io.outbox.server.dashboard;

import io.outbox.HeldPage;
import io.outbox.OutboxAdmin;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.spi.OutboxDiagnostics;
import io.outbox.server.report.EventReport;
import io.outbox.server.report.TextFormatter;
import java.net.InetAddress;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.json.JsonMapper;

/** Handles the dashboard's held-event queries and actions. */
final class HeldEventController {

    private static final Logger log = LoggerFactory.getLogger(HeldEventController.class);
    private static final int PAGE_SIZE = 20;
    private static final int MAX_PREVIEW_BYTES = 64 << 10;

    private final OutboxAdmin admin;
    private final OutboxDiagnostics diagnostics;

    /** Limits the queries of all clients to one pooled connection. */
    private final ReentrantLock readLock = new ReentrantLock(true);

    HeldEventController(Outbox outbox) {
        admin = outbox.admin();
        diagnostics = outbox.diagnostics();
    }

    HeldPage listEvents(QueryParameters query) {
        String subscription = query.get("subscription");
        String after = query.values().get("after");
        return callWithReadLock(() -> query.get("only", "").equals("dead")
                ? admin.dead(subscription, after, PAGE_SIZE)
                : admin.held(subscription, after, PAGE_SIZE));
    }

    EventReport getEvent(QueryParameters query) {
        String subscription = query.get("subscription");
        return callWithReadLock(() -> diagnostics.findHeldEvent(subscription, query.get("id")))
                .map(details -> EventReport.of(subscription, details, MAX_PREVIEW_BYTES))
                .orElseThrow(HeldEventController::createNotHeldError);
    }

    /** Returns a description of the outcome. */
    String executeAction(QueryParameters query, InetAddress client) {
        String subscription = query.get("subscription");
        String outcome = switch (query.get("do")) {
            case "pause" -> {
                admin.pause(subscription);
                yield "Paused.";
            }
            case "resume" -> {
                admin.resume(subscription);
                yield "Resumed.";
            }
            case "retry-dead" ->
                "Scheduled " + TextFormatter.formatCount(admin.retryDead(subscription), "event") + " for retry.";
            case "retry" -> {
                requireHeld(admin.retry(subscription, query.get("id")));
                yield "Scheduled event " + query.get("id") + " for retry.";
            }
            case "discard" -> {
                requireHeld(admin.discard(subscription, query.get("id")));
                yield "Discarded event " + query.get("id") + ".";
            }
            default ->
                throw new HttpStatusException(
                        400, "The parameter do must be pause, resume, retry, retry-dead or discard.");
        };
        // JSON escaping prevents log injection through a line break in an id.
        log.info(
                "Executed dashboard action (client={}): {}",
                client.getHostAddress(),
                JsonMapper.shared().writeValueAsString(query.values()));
        return outcome;
    }

    private <T> T callWithReadLock(Supplier<T> read) {
        readLock.lock();
        try {
            return read.get();
        } finally {
            readLock.unlock();
        }
    }

    private static void requireHeld(boolean held) {
        if (!held) {
            throw createNotHeldError();
        }
    }

    private static HttpStatusException createNotHeldError() {
        return new HttpStatusException(404, "That event is no longer held.");
    }
}
