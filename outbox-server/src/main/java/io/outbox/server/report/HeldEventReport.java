package io.outbox.server.report;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.outbox.HeldEvent;

/** A held key's first event, with the subscription that holds it. */
public record HeldEventReport(
        String subscription, boolean dead, @JsonUnwrapped HeldEvent event) {

    public static HeldEventReport of(String subscription, HeldEvent event) {
        return new HeldEventReport(subscription, event.dead(), event);
    }
}
