package io.outbox.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.server.bootstrap.ServerApplication;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.jks.JksSslStoreBundle;
import org.springframework.boot.ssl.jks.JksSslStoreDetails;

/** Authorization of {@code run}. Requests use raw sockets, because HTTP clients restrict some of these headers. */
class HttpTest {

    private static final String PAUSE = "POST /api/action?do=pause&subscription=broker";
    private static final String LOCALHOST_HEADER = "Host: localhost";
    private static final String ACTION_HEADER = "X-Outbox-Action: 1";

    @AutoClose
    final ServerFixture fixture = new ServerFixture();

    @Test
    void withoutPasswordRejectsNonLoopbackHostsAndCrossSiteActions() throws IOException {
        // An application's own file may contain this setting.
        fixture.settings.put("server.address", "0.0.0.0");
        try (ServerApplication server = fixture.startServer()) {
            String token = "Authorization: Bearer "
                    + server.getDashboardUri().getFragment().substring("token=".length());
            assertThat(server.getDashboardUri().getHost()).isEqualTo("127.0.0.1");
            assertThat(sendRequest(server, "GET /", LOCALHOST_HEADER))
                    .startsWith("HTTP/1.1 200")
                    .contains("default-src 'none'", "frame-ancestors 'none'");
            assertThat(sendRequest(server, "GET /metrics", "Host: [::1]:8470"))
                    .contains("outbox_delivered_total", "jvm_memory");
            assertThat(sendRequest(server, "GET /api/status", token, "Host: localhost.example.org"))
                    .startsWith("HTTP/1.1 403");
            assertThat(sendRequest(server, PAUSE, token, LOCALHOST_HEADER)).startsWith("HTTP/1.1 403");
            assertThat(sendRequest(server, PAUSE, token, LOCALHOST_HEADER, ACTION_HEADER, "Sec-Fetch-Site: same-site"))
                    .startsWith("HTTP/1.1 403");
            assertThat(sendRequest(server, PAUSE.replace("POST", "GET"), token, LOCALHOST_HEADER))
                    .startsWith("HTTP/1.1 404");
            assertThat(sendRequest(server, "GET /api/held?subscription=nobody", token, LOCALHOST_HEADER))
                    .startsWith("HTTP/1.1 400")
                    .contains("nobody");
            assertThat(sendRequest(server, "GET /api/status", token, LOCALHOST_HEADER))
                    .contains("\"paused\":false");

            assertThat(sendRequest(server, PAUSE, token, LOCALHOST_HEADER, ACTION_HEADER))
                    .startsWith("HTTP/1.1 200");
            assertThat(sendRequest(server, "GET /api/status", token, LOCALHOST_HEADER))
                    .contains("\"paused\":true");
        }
    }

    @Test
    void withoutPasswordTheApiRequiresTheGeneratedToken() throws IOException {
        try (ServerApplication server = fixture.startServer()) {
            assertThat(server.getDashboardUri().getFragment()).matches("token=[0-9a-f]{32}");
            for (String request : new String[] {
                "GET /api/status", "GET /api/event?subscription=broker&id=1", "GET /%61pi/status", PAUSE
            }) {
                assertThat(sendRequest(server, request, LOCALHOST_HEADER, ACTION_HEADER))
                        .startsWith("HTTP/1.1 401")
                        .contains("access token");
                assertThat(sendRequest(server, request, LOCALHOST_HEADER, ACTION_HEADER, "Authorization: Bearer 0"))
                        .startsWith("HTTP/1.1 401");
                assertThat(sendRequest(server, request, LOCALHOST_HEADER, ACTION_HEADER, createBasicAuthHeader("me:")))
                        .startsWith("HTTP/1.1 401");
            }
            assertThat(sendRequest(server, "GET /metrics", LOCALHOST_HEADER)).startsWith("HTTP/1.1 200");
            assertThat(sendRequest(server, "GET /health", LOCALHOST_HEADER)).startsWith("HTTP/1.1 200");
        }
    }

    @Test
    void withPasswordOnlyHealthIsUnauthenticated() throws IOException {
        fixture.settings.put("page.password", "sésame:1");
        try (ServerApplication server = fixture.startServer()) {
            for (String request : new String[] {"GET /", "GET /metrics", "GET /api/status", PAUSE}) {
                assertThat(sendRequest(server, request, LOCALHOST_HEADER, ACTION_HEADER))
                        .startsWith("HTTP/1.1 401")
                        .contains("Basic realm");
                assertThat(sendRequest(
                                server, request, LOCALHOST_HEADER, ACTION_HEADER, createBasicAuthHeader("me:sésame")))
                        .startsWith("HTTP/1.1 401");
                assertThat(sendRequest(
                                server, request, LOCALHOST_HEADER, ACTION_HEADER, createBasicAuthHeader("no colon")))
                        .startsWith("HTTP/1.1 401");
                assertThat(sendRequest(
                                server,
                                request,
                                "Host: outbox.example.org",
                                ACTION_HEADER,
                                createBasicAuthHeader("me:sésame:1")))
                        .startsWith("HTTP/1.1 200");
            }
            ServerFixture.awaitCondition()
                    .until(() -> sendRequest(server, "GET /health", "Host: outbox.example.org")
                            .endsWith("{\"status\":\"UP\"}"));
        }
    }

    @Test
    void unservedSubscriptionDegradesHealthAndSetsTheMetric() throws IOException {
        fixture.install(builder -> builder.subscribe("tickets", "mail").localTopics(List.of("tickets")))
                .publish("tickets", "key", "queued");
        fixture.jdbc.update(fixture.outbox
                .captureContext()
                .qualifySchema("UPDATE io_outbox.outbox_event SET published_at = '2020-01-01'"));

        try (ServerApplication server = fixture.startServer(Map.of("outbox.name", "shop"))) {
            ServerFixture.awaitCondition()
                    .untilAsserted(() -> assertThat(sendRequest(server, "GET /metrics", LOCALHOST_HEADER))
                            .contains(
                                    "outbox_stalled{outbox=\"shop\",subscription=\"mail:tickets\"} 1.0",
                                    "outbox_failing_tasks{outbox=\"shop\"} 0.0"));
            assertThat(sendRequest(server, "GET /health", LOCALHOST_HEADER)).contains("DEGRADED");
        }
    }

    @Test
    void sslBundleEnablesHttps(@TempDir Path directory) throws Exception {
        String keyStore = directory.resolve("keys.p12").toString();
        String keytool =
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
        assertThat(new ProcessBuilder(
                                keytool,
                                "-genkeypair",
                                "-keyalg",
                                "EC",
                                "-dname",
                                "CN=page",
                                "-ext",
                                "san=ip:127.0.0.1",
                                "-storepass",
                                "secret",
                                "-keystore",
                                keyStore)
                        .start()
                        .waitFor())
                .isZero();
        fixture.settings.putAll(Map.of(
                "spring.ssl.bundle.jks.page.keystore.location", keyStore,
                "spring.ssl.bundle.jks.page.keystore.password", "secret",
                "page.ssl-bundle", "page"));
        var trusted = SslBundle.of(new JksSslStoreBundle(
                null, JksSslStoreDetails.forLocation(keyStore).withPassword("secret")));

        try (ServerApplication server = fixture.startServer();
                HttpClient client = HttpClient.newBuilder()
                        .sslContext(trusted.createSslContext())
                        .build()) {
            assertThat(server.getDashboardUri().getScheme()).isEqualTo("https");
            assertThat(client.send(
                                    HttpRequest.newBuilder(server.getDashboardUri())
                                            .build(),
                                    BodyHandlers.ofString())
                            .body())
                    .contains("<title>Outbox");
        }
    }

    @Test
    void bindFailureNamesThePort() throws IOException {
        try (ServerSocket boundSocket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            assertThat(fixture.executeCommand("run", "--page.port=" + boundSocket.getLocalPort())
                            .assertExitCode(1)
                            .err())
                    .contains("127.0.0.1:" + boundSocket.getLocalPort(), "page.port");
        }
    }

    private static String createBasicAuthHeader(String credentials) {
        return "Authorization: Basic " + Base64.getEncoder().encodeToString(credentials.getBytes(UTF_8));
    }

    private static String sendRequest(ServerApplication server, String request, String... headers) throws IOException {
        URI uri = server.getDashboardUri();
        try (Socket socket = new Socket(uri.getHost(), uri.getPort())) {
            socket.getOutputStream()
                    .write((request + " HTTP/1.1\r\nConnection: close\r\n" + String.join("\r\n", headers) + "\r\n\r\n")
                            .getBytes(UTF_8));
            return new String(socket.getInputStream().readAllBytes(), UTF_8);
        }
    }
}
