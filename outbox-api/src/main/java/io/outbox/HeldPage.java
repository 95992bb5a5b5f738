package io.outbox;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One page of held events.
 *
 * @param next the cursor of the next page, or {@code null} on the last page
 */
public record HeldPage(List<HeldEvent> events, @Nullable String next) {

    public HeldPage {
        events = List.copyOf(events);
    }
}
