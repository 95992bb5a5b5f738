package io.outbox.server;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpHandlers;
import com.sun.net.httpserver.HttpServer;
import io.outbox.Listener;
import io.outbox.OutboxEvent;
import io.outbox.server.bootstrap.ServerApplication;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TcpProxy;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;

/** The dashboard in Chromium, served by {@code run}. The listener runs in another outbox, as in another process. */
class DashboardTest {

    private static final String MARKUP = "<img src=x onerror=\"document.title='run'\"><b>bold</b> &amp; &id=1";
    private static final String BROKER = "section:first-of-type ";
    private static final String LISTENER = "section:last-of-type ";

    static ChromeDriver browser;

    final ServerFixture fixture = new ServerFixture();
    final String topic = "orders-" + UUID.randomUUID();
    final List<String> receivedPayloads = new CopyOnWriteArrayList<>();
    ServerApplication server;

    @BeforeAll
    static void startBrowser() {
        browser = Chromium.start();
    }

    @AfterAll
    static void quit() {
        if (browser != null) {
            browser.quit();
        }
    }

    @BeforeEach
    void install() {
        fixture.install(builder -> builder.relayEnabled(false).localTopics(List.of("tickets")));
        fixture.outbox.listen(Listener.of("tickets", "mail", String.class, ticket -> {
            if (fixture.rejectBadPayloads && ticket.startsWith("bad")) {
                throw new IllegalStateException("Cannot send " + ticket);
            }
            receivedPayloads.add(ticket);
        }));
        fixture.outbox.startRelay();
        fixture.settings.putAll(Map.of("outbox.name", "shop", "page.interval", "200ms"));
    }

    @AfterEach
    void stop() {
        browser.get("about:blank");
        if (server != null) {
            server.close();
        }
        fixture.close();
    }

    @Test
    void pausingStopsDeliveryAndTheChartsShowTheBacklogAndTheRate() {
        KafkaCluster.shared().createTopic(topic, 1);
        openDashboard();
        click(BROKER + ".pause");
        awaitText(BROKER + ".state", "paused");
        for (int i = 0; i < 7; i++) {
            fixture.publish(topic, "key", "queued");
        }
        awaitText(BROKER + "dd.queued", "7");
        awaitText(BROKER + ".backlog b", "7");
        assertThat(KafkaCluster.shared().readAll(topic)).isEmpty();

        click(BROKER + ".pause");
        fixture.publish("tickets", "key", "delivered by another process");

        awaitText(BROKER + ".state", "up to date");
        assertThat(KafkaCluster.shared().readAll(topic)).hasSize(7);
        for (String curve : List.of(BROKER + ".backlog", BROKER + ".rate", LISTENER + ".rate")) {
            awaitCondition()
                    .until(() -> executeScript(
                                    "return document.querySelector('" + curve + " .curve')?.getBBox().height > 1")
                            .equals(true));
        }
        assertThat((List<?>) executeScript("return performance.getEntriesByType('resource').map(entry => entry.name)"))
                .isNotEmpty()
                .allMatch(url -> url.toString()
                        .startsWith(server.getDashboardUri().resolve("/").toString()));

        server.close();
        awaitText("#banner", "The displayed data is stale. The server is not responding.");
        awaitText(BROKER + ".state", "stale");
    }

    @Test
    void anOutageShowsWithItsCauseUntilItEnds() {
        KafkaCluster kafka = KafkaCluster.shared();
        kafka.createTopic(topic, 1);
        fixture.settings.put("spring.kafka.bootstrap-servers", kafka.proxiedBootstrapServers());
        fixture.settings.put("outbox.relay.takeover-time", "6s");
        fixture.publish(topic, "key", "queued");
        kafka.proxy(0).stall();
        try {
            openDashboard();
            awaitText(BROKER + ".state", "unavailable");
            assertThat(getText(BROKER + ".outage")).containsPattern("(?i)time(out|d out)");
            awaitCondition()
                    .untilAsserted(() -> assertThat(browser.executeAsyncScript(
                                    "fetch('health').then(reply => reply.text()).then(arguments[0])"))
                            .isEqualTo("{\"status\":\"DEGRADED\"}"));
        } finally {
            kafka.proxy(0).resume();
        }
        awaitText(BROKER + ".state", "up to date");
        awaitText(BROKER + ".outage", "");
    }

    @Test
    void deadEventIsRenderedAsTextAndDiscardRequiresConfirmation() {
        fixture.publish(
                OutboxEvent.to("tickets").key(MARKUP).header(MARKUP, MARKUP).payload("bad " + MARKUP));
        fixture.publish("tickets", MARKUP, "follower");
        openDashboard();

        awaitText(LISTENER + ".key", MARKUP);
        awaitText(LISTENER + "dd.held", "1");
        assertThat(getText(LISTENER + "td.error")).contains("Cannot send bad " + MARKUP);
        click(LISTENER + ".show");
        awaitText("#event pre", "bad " + MARKUP);
        assertThat(getText("#event dl")).contains(MARKUP + ": " + MARKUP);
        click("#event .close");

        click(LISTENER + ".discard");
        assertThat(getText("#discard p")).contains(MARKUP);
        assertThat(browser.findElements(By.cssSelector("main img, dialog img, td b, dialog b")))
                .isEmpty();
        assertThat(browser.getTitle()).isEqualTo("shop · Outbox");
        click("#discard .close");
        assertThat(receivedPayloads).isEmpty();

        click(LISTENER + ".discard");
        click("#discard .confirm");
        awaitText(LISTENER + ".state", "up to date");
        assertThat(receivedPayloads).containsExactly("follower");
    }

    @Test
    void deadEventsArePagedAndRetried() {
        for (int i = 0; i < 21; i++) {
            fixture.publish("tickets", "key " + i, "bad " + i);
        }
        openDashboard();
        awaitText(LISTENER + "dd.dead", "21");
        click(LISTENER + ".only-dead");
        awaitRowCount(20);
        click(LISTENER + ".next");
        awaitRowCount(1);
        String last = getText(LISTENER + ".key");
        fixture.rejectBadPayloads = false;

        click(LISTENER + ".retry");
        awaitText(LISTENER + "dd.dead", "20");
        awaitRowCount(20);
        awaitCondition().untilAsserted(() -> assertThat(receivedPayloads).containsExactly(last.replace("key", "bad")));

        click(LISTENER + ".retry-dead");
        awaitText(LISTENER + ".state", "up to date");
        assertThat(receivedPayloads).hasSize(21);
    }

    @Test
    void crossSiteActionIsRejectedDespiteCachedCredentials() throws Exception {
        fixture.settings.put("page.password", "open-sesame");
        server = fixture.startServer();
        browser.get(server.getDashboardUri().toString().replace("//", "//anyone:open-sesame@"));
        awaitText(BROKER + ".state", "up to date");
        String pause = server.getDashboardUri() + "api/action?do=pause&subscription=broker";
        HttpServer otherOrigin = HttpServer.create(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                0,
                "/",
                HttpHandlers.of(
                        200,
                        Headers.of("Content-Type", "text/html"),
                        "<form method=post action='" + pause + "'><button>Win</button></form>"));
        otherOrigin.start();
        try {
            browser.get("http://127.0.0.1:" + otherOrigin.getAddress().getPort() + "/");
            assertThat(browser.executeAsyncScript("""
                    const [url, done] = arguments;
                    const post = options => fetch(url, {method: 'POST', credentials: 'include', ...options});
                    Promise.allSettled([post({mode: 'no-cors'}), post({headers: {'X-Outbox-Action': '1'}})])
                        .then(results => done(results.every(result => result.status === 'rejected')));
                    """, pause)).isEqualTo(true);
            click("button");
            awaitCondition().until(() -> getText("body").contains("An action must come from the dashboard's origin"));
        } finally {
            otherOrigin.stop(0);
        }
        assertThat(fixture.getBacklog("broker").paused()).isFalse();

        browser.get(server.getDashboardUri().toString());
        click(BROKER + ".pause");
        awaitText(BROKER + ".state", "paused");
    }

    @Test
    void unreachableBrokerIsShownWhileNothingIsQueued() throws Exception {
        try (Socket nonListeningSocket = new Socket()) {
            nonListeningSocket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
            fixture.settings.put("spring.kafka.bootstrap-servers", "127.0.0.1:" + nonListeningSocket.getLocalPort());
            fixture.settings.put("outbox.relay.enabled", "false");
            openDashboard();

            awaitText(BROKER + ".state", "unavailable");
            awaitText(LISTENER + ".state", "up to date");
        }
    }

    @Test
    void unresponsiveDatabaseOrServerMarksTheDataStaleUntilRecovery() throws Exception {
        fixture.publish("tickets", "key", "bad");
        URI database = URI.create(fixture.database.url().substring("jdbc:".length()));
        try (TcpProxy databaseProxy = TcpProxy.to(database.getPort())) {
            fixture.settings.put(
                    "spring.datasource.url",
                    fixture.database.url().replace(":" + database.getPort(), ":" + databaseProxy.port()));
            server = fixture.startServer();
            try (TcpProxy serverProxy = TcpProxy.to(server.getDashboardUri().getPort())) {
                browser.get("http://127.0.0.1:" + serverProxy.port() + "/#"
                        + server.getDashboardUri().getFragment());
                awaitText(LISTENER + ".state", "has dead events");

                databaseProxy.stall();
                click(LISTENER + ".show");
                awaitText(LISTENER + ".state", "stale");
                awaitCondition().until(() -> getText("#banner").contains("The database has not responded"));
                awaitText(LISTENER + "td output", "The server is not responding.");
                databaseProxy.resume();
                awaitText(LISTENER + ".state", "has dead events");
                awaitText(LISTENER + "td output", "");

                serverProxy.stall();
                awaitText("#banner", "The displayed data is stale. The server is not responding.");
                awaitText(BROKER + ".state", "stale");
                serverProxy.resume();
                awaitText("#banner", "");
            }
            server.close();
        }
    }

    @Test
    void focusSurvivesUpdatesAndActionsReportTheirOutcome() {
        fixture.publish("tickets", "key", "bad");
        openDashboard();
        awaitText(LISTENER + ".followers", "0");
        browser.findElement(By.cssSelector(".show")).sendKeys(Keys.TAB);

        fixture.publish("tickets", "key", "follower");
        awaitText(LISTENER + ".followers", "1");
        assertThat(browser.switchTo().activeElement().getText()).isEqualTo("Retry");

        WebElement pause = browser.findElement(By.cssSelector(LISTENER + ".pause"));
        pause.click();
        awaitText(LISTENER + ".bar output", "Paused.");
        awaitText(LISTENER + ".state", "paused");
        // The second click of a slow double click arrives after the button has become Resume.
        awaitCondition().until(() -> "false".equals(pause.getDomAttribute("aria-busy")));
        browser.executeScript("arguments[0].dispatchEvent(new MouseEvent('click', {detail: 2}))", pause);

        click(LISTENER + ".discard");
        click("#discard .confirm");
        awaitText(LISTENER + "td .state", "pending");
        awaitCondition().until(() -> getText(LISTENER + ".events output").startsWith("Discarded event "));
        assertThat(browser.findElement(By.cssSelector(".discard")).getDomAttribute("aria-disabled"))
                .isEqualTo("true");
        assertThat(fixture.getBacklog("mail:tickets").paused()).isTrue();
    }

    @Test
    void invisibleCharactersAreEscapedAndLongKeysDoNotHideTheError() {
        fixture.publish("tickets", "\u202e" + "k".repeat(5000), "bad\0\0\7");
        openDashboard();

        awaitText(LISTENER + ".key", "\\u202e" + "k".repeat(79) + "…");
        click(LISTENER + ".show");
        awaitText("#event pre", "bad\\u0000\\u0000\\u0007");
        assertThat(getText("#event dd")).startsWith("IllegalStateException: Cannot send");
        assertThat(getText("#event dl")).containsPattern("\\d\\d:\\d\\d:\\d\\d UTC");
        click("#event .close");

        Dimension originalSize = browser.manage().window().getSize();
        browser.manage().window().setSize(new Dimension(400, 900));
        try {
            awaitText(LISTENER + ".attempts", "1");
            assertThat(executeScript("return document.documentElement.scrollWidth <= innerWidth"))
                    .isEqualTo(true);
        } finally {
            browser.manage().window().setSize(originalSize);
        }
    }

    private void openDashboard() {
        server = fixture.startServer();
        browser.get(server.getDashboardUri().toString());
    }

    /** The dashboard creates and replaces elements asynchronously. */
    private static ConditionFactory awaitCondition() {
        return ServerFixture.awaitCondition().ignoreExceptionsInstanceOf(WebDriverException.class);
    }

    private static Object executeScript(String script) {
        return browser.executeScript(script);
    }

    private static String getText(String selector) {
        return awaitCondition()
                .until(() -> browser.findElement(By.cssSelector(selector)).getText(), _ -> true);
    }

    private static void awaitText(String selector, String expected) {
        awaitCondition().untilAsserted(() -> assertThat(getText(selector)).isEqualTo(expected));
    }

    private static void awaitRowCount(int rows) {
        awaitCondition()
                .untilAsserted(() -> assertThat(browser.findElements(By.cssSelector("tbody tr")))
                        .hasSize(rows));
    }

    private static void click(String selector) {
        awaitCondition().until(() -> {
            var element = browser.findElement(By.cssSelector(selector));
            boolean enabled = !"true".equals(element.getDomAttribute("aria-disabled"))
                    && !"true".equals(element.getDomAttribute("aria-busy"));
            if (enabled) {
                element.click();
            }
            return enabled;
        });
    }
}
