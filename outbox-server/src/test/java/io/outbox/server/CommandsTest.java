package io.outbox.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.Listener;
import io.outbox.OutboxEvent;
import io.outbox.jdbc.settings.InboxSettings;
import io.outbox.jdbc.settings.RelaySettings;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CommandsTest {

    @AutoClose
    final ServerFixture fixture = new ServerFixture();

    @Test
    void statusShowsBacklogAndDeliveriesOfAnotherProcess() {
        fixture.install(builder -> builder.subscribe("tickets", "mail").localTopics(List.of("tickets")));
        fixture.publish("orders", "1", "fine");
        fixture.publish("orders", "2", "bad");
        fixture.publish("orders", "2", "follower");
        fixture.outbox.startRelay();
        ServerFixture.awaitCondition()
                .until(() -> fixture.getBacklog("broker").held() == 1
                        && fixture.getBacklog("broker").dead() == 1);
        ServerFixture.awaitCondition()
                .until(() -> fixture.outbox.diagnostics().getDeliveryCounts().containsKey("broker"));
        fixture.outbox.stopRelay();
        fixture.publish("orders", "3", "queued");

        JsonNode status =
                fixture.executeCommand("status", "--json").assertExitCode(0).parseJson();

        assertThat(status.at("/name").asString()).isEqualTo("shop");
        assertThat(status.at("/localTopics/0").asString()).isEqualTo("tickets");
        assertThat(List.of("queued", "held", "dead", "delivered"))
                .allMatch(count -> status.at("/subscriptions/0/" + count).asLong() == 1);
        assertThat(fixture.executeCommand("status", "--exact").getOutput())
                .containsPattern("broker +no +1 +1 +1 +\\d+ s +\\d+ s ago")
                .containsPattern("mail.* +no +0 +0 +0 +- +never");
    }

    @Test
    void deadEventsAreListedShownRetriedAndDiscarded() {
        fixture.install();
        String first = fixture.publish(
                OutboxEvent.to("orders").key("a").header("tenant", "acme").payload("bad first"));
        String second = fixture.publish("orders", "b", new byte[] {'b', 'a', 'd', (byte) 0xff});
        fixture.publish("orders", "b", "follower");
        fixture.publish("orders", "c", "bad third");
        fixture.relayUntilDead(3);

        assertThat(fixture.executeCommand("dead", "list").getOutput())
                .containsPattern(second + " +dead +orders +b +1 +1 +Too bad");
        JsonNode limited =
                fixture.executeCommand("dead", "list", "--limit=2", "--json").parseJson();
        assertThat(limited.at("/events")).hasSize(2);
        assertThat(limited.at("/more").asBoolean()).isTrue();
        assertThat(fixture.executeCommand("dead", "show", first).getOutput())
                .contains("tenant: acme", "bad first", "Too bad");
        assertThat(fixture.executeCommand("dead", "show", second, "--json")
                        .parseJson()
                        .at("/payload/base64")
                        .asString())
                .isEqualTo("YmFk/w==");

        assertThat(fixture.executeCommand("dead", "discard", second).getOutput())
                .contains("blocked 1 event");
        assertThat(fixture.executeCommand("dead", "discard", second, "--json")
                        .assertExitCode(1)
                        .parseJson()
                        .at("/error")
                        .asString())
                .contains("not the first held or dead event", second);
        fixture.executeCommand("dead", "retry", first).assertExitCode(0);
        assertThat(fixture.getBacklog("broker").dead()).isOne();
        assertThat(fixture.executeCommand("dead", "retry", "--all", "--json")
                        .parseJson()
                        .at("/retried")
                        .asLong())
                .isOne();
        assertThat(fixture.executeCommand("dead", "list").getOutput()).contains("No event is dead");
        assertThat(fixture.executeCommand("dead", "list", "--held").getOutput()).contains(first);

        fixture.rejectBadPayloads = false;
        fixture.outbox.startRelay();
        ServerFixture.awaitCondition()
                .untilAsserted(() ->
                        assertThat(fixture.delivered).containsExactlyInAnyOrder("bad first", "follower", "bad third"));
    }

    @Test
    void controlCharactersInEventsAreEscaped() {
        fixture.install();
        String id = fixture.publish("orders", "a\u001b[2J\nb", "bad \u001b[31m\r\u202e");
        fixture.relayUntilDead(1);

        assertThat(fixture.executeCommand("dead", "list").getOutput())
                .hasLineCount(2)
                .contains("a\\u001b[2J\\nb");
        assertThat(fixture.executeCommand("dead", "show", id).getOutput())
                .doesNotContain("\u001b", "\r\u202e", "\u202e");
        assertThat(fixture.executeCommand("dead", "show", id, "--json")
                        .parseJson()
                        .at("/payload/text")
                        .asString())
                .isEqualTo("bad \u001b[31m\r\u202e");
    }

    @Test
    void pauseResumeAndEraseTakeEffect() {
        fixture.install();
        fixture.publish("orders", "@-1", "erased");
        fixture.publish("orders", "2", "kept");

        fixture.executeCommand("pause").assertExitCode(0);
        assertThat(fixture.getBacklog("broker").paused()).isTrue();
        fixture.executeCommand("resume", "broker").assertExitCode(0);
        assertThat(fixture.getBacklog("broker").paused()).isFalse();
        assertThat(fixture.executeCommand("pause", "nobody").assertExitCode(1).err())
                .contains("no subscription \"nobody\"");

        assertThat(fixture.executeCommand("erase", "orders", "@-1").getOutput()).contains("Erased 1 row.");
        fixture.relayUntilDead(0);
        assertThat(fixture.delivered).containsExactly("kept");
    }

    @Test
    void pauseAndResumeReportWhatChangedAndWhatIsStillPaused() {
        fixture.install(builder -> builder.subscribe("tickets", "mail"));

        assertThat(fixture.executeCommand("pause", "mail:tickets").getOutput())
                .isEqualToIgnoringNewLines("Paused mail:tickets.");
        assertThat(fixture.executeCommand("resume").getOutput())
                .isEqualToIgnoringNewLines("broker was not paused. Still paused: mail:tickets.");
        assertThat(fixture.executeCommand("pause", "mail:tickets", "--json")
                        .parseJson()
                        .at("/changed")
                        .asBoolean(true))
                .isFalse();
        assertThat(fixture.executeCommand("resume", "mail:tickets").getOutput())
                .isEqualToIgnoringNewLines("Resumed mail:tickets.");
    }

    @Test
    void followerThatNeverFailedIsNotDiscarded() {
        fixture.install();
        String dead = fixture.publish("orders", "key", "bad");
        String follower = fixture.publish("orders", "key", "follower");
        fixture.relayUntilDead(1);
        fixture.executeCommand("dead", "discard", dead).assertExitCode(0);

        assertThat(fixture.executeCommand("dead", "discard", follower)
                        .assertExitCode(1)
                        .err())
                .contains("has never failed");
        assertThat(fixture.getBacklog("broker").held()).isOne();
    }

    @Test
    void binaryKeysAreDistinguishable() {
        fixture.install();
        fixture.publish("orders", "key", "bad");
        fixture.jdbc.update(
                fixture.outbox
                        .captureContext()
                        .qualifySchema("UPDATE io_outbox.outbox_event e SET "
                                + (TestDatabases.isPostgreSql() ? "key" : "e.key") + " = ?"),
                (Object) new byte[] {(byte) 0xff, 1});
        fixture.relayUntilDead(1);

        assertThat(fixture.executeCommand("dead", "list").getOutput()).contains("\\xff\\x01");
    }

    @Test
    void backfilledSubscriptionCannotBeRemovedWhileItIsServed() {
        fixture.install();
        fixture.publish("tickets", "key", "past");
        fixture.relayUntilDead(0);

        assertThat(fixture.executeCommand("backfill", "tickets", "mail").getOutput())
                .contains("Queued 1 event");
        assertThat(fixture.executeCommand("status").getOutput()).contains("never served", "outbox.retention=forever");
        fixture.outbox.listen(Listener.of("tickets", "mail", String.class, _ -> {}));
        fixture.outbox.startRelay();

        assertThat(fixture.executeCommand("remove", "subscription", "mail:tickets", "--discard-events")
                        .assertExitCode(1)
                        .err())
                .contains("it is served by");
    }

    @Test
    void serverWithDefaultsKeepsTheStoredSettingsAndLocalTopics() {
        fixture.install(builder -> builder.inbox(new InboxSettings(Duration.ofDays(365)))
                .relay(RelaySettings.DEFAULTS.withTakeoverTime(Duration.ofMinutes(2)))
                .subscribe("tickets", "mail")
                .localTopics(List.of("tickets")));

        fixture.startServer(Map.of("outbox.name", "shop")).close();

        assertThat(fixture.outbox.diagnostics().getStoredSettings().values())
                .containsExactly("365d", "120s", "forever");
        assertThat(fixture.outbox.admin().backlog()).hasSize(2);
    }

    @Test
    void replayEnqueuesTheFilteredHistory() {
        fixture.install();
        fixture.publish("orders", "1", "one");
        fixture.publish("orders", "2", "two");
        fixture.publish("refunds", "1", "other");
        fixture.relayUntilDead(0);
        fixture.delivered.clear();

        assertThat(fixture.executeCommand("replay", "broker", "--until=1h").getOutput())
                .contains("No event in history matches");
        assertThat(fixture.executeCommand(
                                "replay", "broker", "--topic=orders", "--key=1", "--from=2020-01-01 00:00:00+01")
                        .getOutput())
                .contains("Queued 1 event");
        fixture.relayUntilDead(0);
        assertThat(fixture.delivered).containsExactly("one");
        assertThat(fixture.executeCommand("replay", "broker", "--all", "--json")
                        .parseJson()
                        .at("/replayed")
                        .asLong())
                .isEqualTo(3);
    }

    @Test
    void aSubscriptionsEventsAreDiscardedOnlyOnRequest() {
        fixture.install(builder -> builder.subscribe("tickets", "mail").localTopics(List.of("tickets")));
        String name = fixture.outbox.admin().backlog().getLast().subscription();
        fixture.publish("tickets", "1", "queued");

        assertThat(fixture.executeCommand("remove", "subscription", name)
                        .assertExitCode(1)
                        .err())
                .contains("1 undelivered event");
        fixture.executeCommand("remove", "subscription", "broker").assertExitCode(1);
        fixture.executeCommand("remove", "subscription", name, "--discard-events")
                .assertExitCode(0);
        fixture.executeCommand("remove", "local-topic", "tickets").assertExitCode(0);

        assertThat(fixture.outbox.admin().backlog()).hasSize(1);
        assertThat(fixture.outbox.admin().localTopics()).isEmpty();
        assertThat(fixture.executeCommand("remove", "local-topic", "tickets")
                        .assertExitCode(1)
                        .err())
                .contains("no local topic tickets");
    }

    @Test
    void onlyRunMigrates() {
        for (String command :
                List.of("status", "dead list", "pause", "erase t k", "replay broker --all", "remove capture t")) {
            assertThat(fixture.executeCommand(command.split(" "))
                            .assertExitCode(1)
                            .err())
                    .contains("has no outbox tables");
        }
        fixture.executeCommand("doctor").assertExitCode(0);
        fixture.executeCommand("sql").assertExitCode(0);

        assertThat(fixture.executeCommand("status").assertExitCode(1).err()).contains("has no outbox tables");
    }

    @Test
    void onlyRunRelaysAndStoresSettings() {
        String topic = "orders-" + UUID.randomUUID();
        KafkaCluster.shared().createTopic(topic, 1);
        fixture.install();
        fixture.jdbc.update(
                fixture.outbox.captureContext().qualifySchema("UPDATE io_outbox.outbox_info SET name = NULL"));
        fixture.publish(topic, "1", "queued");
        fixture.settings.put("outbox.name", "newcomer");
        fixture.settings.put("outbox.local-topics", "tickets");
        fixture.settings.put("outbox.kafka.max.request.size", "5000");
        String info = fixture.outbox.captureContext().qualifySchema("SELECT * FROM io_outbox.outbox_info");
        var before = fixture.jdbc.queryForMap(info);

        for (String command : List.of("status", "dead list", "dead retry --all", "resume", "doctor")) {
            fixture.executeCommand(command.split(" ")).assertExitCode(0);
        }
        assertThat(fixture.jdbc.queryForMap(info)).isEqualTo(before);
        assertThat(fixture.outbox.admin().localTopics()).isEmpty();
        assertThat(fixture.getBacklog("broker").queued()).isOne();

        try (var _ = fixture.startServer()) {
            ServerFixture.awaitCondition()
                    .until(() -> KafkaCluster.shared().readAll(topic).size() == 1);
        }
        assertThat(fixture.outbox.diagnostics().getSchemaState().outboxName()).isEqualTo("newcomer");
        assertThat(fixture.outbox.admin().localTopics()).containsExactly("tickets");
    }

    @Test
    void outboxOfAnotherServiceIsRejected() {
        fixture.install();

        assertThat(fixture.executeCommand("pause", "--spring.application.name=billing")
                        .assertExitCode(1)
                        .err())
                .contains("holds the outbox \"shop\"");
        assertThat(fixture.getBacklog("broker").paused()).isFalse();
    }
}
