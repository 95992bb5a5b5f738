package org.springframework.samples;

import io.outbox.OutboxListener;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** An application's listener in a package of Spring's own namespace, as in its sample applications. */
public class VisitListener {
    public final List<String> received = new CopyOnWriteArrayList<>();

    @OutboxListener(topic = "visits", group = "reminders")
    void onVisit(String visit) {
        received.add(visit);
    }
}
