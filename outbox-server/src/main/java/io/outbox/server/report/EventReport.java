package io.outbox.server.report;

import com.fasterxml.jackson.annotation.JsonUnwrapped;
import io.outbox.jdbc.spi.OutboxDiagnostics.HeldEventDetails;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A held event with its headers and payload.
 *
 * @param payload {@code null} for a tombstone
 */
public record EventReport(
        @JsonUnwrapped HeldEventReport held,
        List<Header> headers,
        @Nullable PayloadPreview payload) {

    public static EventReport of(String subscription, HeldEventDetails details, int maxBytes) {
        return new EventReport(
                HeldEventReport.of(subscription, details.event()),
                details.headers().stream()
                        .map(header -> new Header(header.name(), PayloadPreview.of(header.value(), maxBytes)))
                        .toList(),
                PayloadPreview.of(details.payload(), maxBytes));
    }

    public record Header(String name, @Nullable PayloadPreview value) {}
}
