package io.outbox.examples.tickets;

import io.outbox.OutboxListener;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** Each listener's SQL takes effect exactly once for each change, so increments are safe. */
@Component
class TicketListeners {

    private static final String TOPIC = "cdc.public.ticket";

    private final JdbcClient jdbc;

    TicketListeners(JdbcClient jdbc) {
        this.jdbc = jdbc;
    }

    @OutboxListener(topic = TOPIC, group = "summary")
    void updateSummary(List<TicketChange> changes) {
        // Sorted, so that workers lock the summary's rows in the same order.
        Map<String, Integer> differences = new TreeMap<>();
        for (TicketChange change : changes) {
            if (change.before() != null) {
                differences.merge(change.before().status(), -1, Integer::sum);
            }
            if (change.after() != null) {
                differences.merge(change.after().status(), 1, Integer::sum);
            }
        }
        differences.forEach(
                (status, difference) -> jdbc.sql("""
                        INSERT INTO ticket_summary AS s VALUES (?, ?)
                        ON CONFLICT (status) DO UPDATE SET tickets = s.tickets + excluded.tickets
                        """).params(status, difference).update());
    }

    @OutboxListener(topic = TOPIC, group = "timeline")
    void updateTimeline(TicketChange change) {
        if (change.after() != null) {
            jdbc.sql("INSERT INTO ticket_timeline (ticket, status) VALUES (?, ?)")
                    .params(change.after().id(), change.after().status())
                    .update();
        } else if (change.before() != null) {
            jdbc.sql("DELETE FROM ticket_timeline WHERE ticket = ?")
                    .param(change.before().id())
                    .update();
        }
    }
}
