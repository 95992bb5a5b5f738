package io.outbox.jdbc;

import static io.outbox.jdbc.OutboxFixture.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.jdbc.settings.InboxSettings;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.jdbc.settings.Retention;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class StoredSettingsTest {

    @AutoClose
    final OutboxFixture fixture = new OutboxFixture();

    @Test
    void instanceWithDefaultsAppliesTheStoredSettings() {
        fixture.createInstance(builder -> builder.retention(Retention.FOREVER)
                .inbox(new InboxSettings(Duration.ofDays(365)))
                .relay(RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofMinutes(2))));
        insertInboxId("retained", 100);
        insertInboxId("expired", 400);
        Outbox server = fixture.createInstance(builder -> builder.relay(RelaySettings.DEFAULTS.sharing(4)));
        fixture.commitEvents("key", "event");

        server.startRelay();

        waitUntil(
                () -> assertThat(fixture.countRows("io_outbox.outbox_history")).isOne());
        waitUntil(() -> assertThat(fixture.countRows("io_outbox.outbox_inbox")).isOne());
        assertThat(server.diagnostics().getStoredSettings().values()).containsExactly("365d", "120s", "forever");
    }

    @Test
    void runningInstanceAppliesAChangeBeforeTheNewInstancePublishes() {
        fixture.outbox.startRelay();

        fixture.createInstance(builder -> builder.retention(Retention.FOREVER));
        fixture.commitEvents("key", "recorded");
        fixture.drainQueue();
        assertThat(fixture.countRows("io_outbox.outbox_history")).isOne();

        fixture.createInstance(builder -> builder.retention(Retention.NONE));
        fixture.commitEvents("key", "not recorded");
        fixture.drainQueue();
        assertThat(fixture.countRows("io_outbox.outbox_history")).isOne();
    }

    @Test
    void upgradeInfersSettingsThatPurgeNoRetainedRow() {
        Outbox application = fixture.createInstance(builder -> builder.retention(Retention.FOREVER));
        fixture.commitEvents("key", "event");
        application.startRelay();
        waitUntil(
                () -> assertThat(fixture.countRows("io_outbox.outbox_history")).isOne());
        application.stopRelay();
        insertInboxId("retained", 100);
        fixture.jdbc.update(
                fixture.qualifySchema(
                        "UPDATE io_outbox.outbox_info SET retention_ms = NULL, inbox_retention_ms = NULL, takeover_time_ms = NULL"));

        Outbox server = fixture.createInstance(builder -> builder);

        assertThat(server.diagnostics().getStoredSettings().values()).containsExactly("130d", "30s", "forever");
    }

    /** Adds half a day, so that the session time zone does not change the age in whole days. */
    private void insertInboxId(String id, int ageInDays) {
        fixture.runInTransaction(() -> fixture.outbox.inbox().once("consumer", id, () -> {}));
        String time = Instant.now()
                .minus(Duration.ofDays(ageInDays).plusHours(12))
                .toString()
                .substring(0, 19)
                .replace('T', ' ');
        fixture.jdbc.update(
                fixture.qualifySchema("UPDATE io_outbox.outbox_inbox SET processed_at = '" + time + "' WHERE id = ?"),
                (Object) id.getBytes(UTF_8));
    }
}
