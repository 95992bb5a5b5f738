package io.outbox.examples.tickets;

import org.jspecify.annotations.Nullable;

/** The fields of a change event that the listeners use. An insert has no {@code before}, a delete no {@code after}. */
record TicketChange(@Nullable Ticket before, @Nullable Ticket after) {

    record Ticket(long id, String status) {}
}
