package io.outbox.jdbc.settings;

import io.outbox.jdbc.spi.RangeValidator;
import java.time.Duration;

/**
 * Inbox settings.
 *
 * @param retention how long an id is stored; a duplicate that arrives later is processed again
 */
public record InboxSettings(Duration retention) {

    public static final int DEFAULT_RETENTION_DAYS = 30;
    public static final InboxSettings DEFAULTS = new InboxSettings(Duration.ofDays(DEFAULT_RETENTION_DAYS));

    public InboxSettings {
        RangeValidator.validate("outbox.inbox.retention", retention, Duration.ofSeconds(1), Duration.ofDays(36_500));
    }
}
