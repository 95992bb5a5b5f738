package io.outbox.server.dashboard;

import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.outbox.OutboxException;
import io.outbox.jdbc.Outbox;
import io.outbox.sink.OutboxSink;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.ssl.SslBundles;

/** The HTTP server. */
public final class DashboardServer implements AutoCloseable {

    private static final Logger log = LoggerFactory.getLogger(DashboardServer.class);

    private final HttpServer server;
    private final BacklogSampler sampler;
    private final URI uri;

    private DashboardServer(HttpServer server, BacklogSampler sampler, URI uri) {
        this.server = server;
        this.sampler = sampler;
        this.uri = uri;
    }

    public static DashboardServer start(
            DashboardSettings settings,
            Outbox outbox,
            SslBundles bundles,
            MonitoringController monitoring,
            @Nullable OutboxSink sink) {
        try {
            HttpServer server = bindServer(settings, bundles);
            RequestAuthorizer authorizer = new RequestAuthorizer(settings.password());
            // The token is in the fragment, which browsers never send, so it reaches no proxy log.
            URI uri = new URI(
                    server instanceof HttpsServer ? "https" : "http",
                    null,
                    settings.address().getHostAddress(),
                    server.getAddress().getPort(),
                    "/",
                    null,
                    authorizer.getToken() == null ? null : "token=" + authorizer.getToken());
            BacklogSampler sampler =
                    new BacklogSampler(outbox, settings.interval(), new BrokerProbe(outbox, sink, settings.interval()));
            server.createContext("/", new RequestRouter(authorizer, outbox, sampler, monitoring));
            server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
            server.start();
            log.info("The dashboard is at {}", uri);
            return new DashboardServer(server, sampler, uri);
        } catch (IOException | URISyntaxException e) {
            throw new OutboxException(
                    "Cannot bind the dashboard to " + settings + ": " + e.getMessage()
                            + ". Choose another page.port or page.address.",
                    e);
        }
    }

    private static HttpServer bindServer(DashboardSettings settings, SslBundles bundles) throws IOException {
        InetSocketAddress address = new InetSocketAddress(settings.address(), settings.port());
        if (settings.sslBundle() == null) {
            return HttpServer.create(address, 0);
        }
        HttpsConfigurator tls =
                new HttpsConfigurator(bundles.getBundle(settings.sslBundle()).createSslContext());
        HttpsServer server = HttpsServer.create(address, 0);
        server.setHttpsConfigurator(tls);
        return server;
    }

    public URI getUri() {
        return uri;
    }

    @Override
    public void close() {
        server.stop(0);
        sampler.close();
    }
}
