package io.outbox.server.bootstrap;

import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.outbox.boot.monitoring.OutboxHealthIndicator;
import io.outbox.jdbc.Outbox;
import io.outbox.server.dashboard.DashboardServer;
import io.outbox.server.dashboard.DashboardSettings;
import io.outbox.server.dashboard.MonitoringController;
import io.outbox.sink.OutboxSink;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.rabbitmq.autoconfigure.RabbitAutoConfiguration;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.core.env.Environment;

/** The auto-configured outbox and the dashboard. */
public final class ServerApplication implements AutoCloseable {

    private final ConfigurableApplicationContext context;
    private final CountDownLatch shutdownLatch;

    private ServerApplication(ConfigurableApplicationContext context, CountDownLatch shutdownLatch) {
        this.context = context;
        this.shutdownLatch = shutdownLatch;
    }

    public static ServerApplication start(CommandLineSettings settings, boolean logJson) {
        CountDownLatch shutdownLatch = new CountDownLatch(1);
        SpringApplication application = new SpringApplication(ServerConfiguration.class);
        application.setDefaultProperties(Map.of(
                // The server publishes nothing, so a local topic that it does not declare is no sign of a rollback.
                "outbox.inherit-local-topics",
                "true",
                "logging.level.org.apache.kafka",
                "WARN",
                // Sender logs a warning for each retried batch. The relay logs the final outcome.
                "logging.level.org.apache.kafka.clients.producer.internals.Sender",
                "ERROR",
                "logging.level.org.flywaydb",
                "WARN",
                "logging.level.com.zaxxer.hikari",
                "WARN",
                // Its only warning duplicates the start-up failure, with the whole bean chain.
                "logging.level.org.springframework.context.annotation.AnnotationConfigApplicationContext",
                "ERROR",
                "logging.level.org.springframework.boot.autoconfigure.logging",
                "WARN"));
        application.addInitializers(context -> {
            // Validates before any bean is created, so that invalid settings cause no migration.
            CommandLineSettings.requireDatabase(context.getEnvironment());
            DashboardSettings.of(context.getEnvironment());
            context.addApplicationListener((ApplicationListener<?>) event -> {
                if (event instanceof ContextClosedEvent) {
                    shutdownLatch.countDown();
                }
            });
        });
        Map<String, String> overrides = logJson ? Map.of("logging.structured.format.console", "ecs") : Map.of();
        ServerApplication server = new ServerApplication(settings.startContext(application, overrides), shutdownLatch);
        try {
            // Started last, so that a reachable dashboard implies that capture has started.
            server.getDashboardUri();
            return server;
        } catch (RuntimeException e) {
            server.close();
            throw e;
        }
    }

    public URI getDashboardUri() {
        return context.getBean(DashboardServer.class).getUri();
    }

    /** Blocks until the application context closes. */
    public void awaitShutdown() throws InterruptedException {
        shutdownLatch.await();
    }

    @Override
    public void close() {
        context.close();
    }

    @EnableAutoConfiguration(exclude = RabbitAutoConfiguration.class)
    @Import(RabbitMqConfiguration.class)
    static final class ServerConfiguration {

        @Bean
        @Lazy
        DashboardServer dashboardServer(
                Environment environment,
                Outbox outbox,
                SslBundles bundles,
                ObjectProvider<OutboxHealthIndicator> health,
                ObjectProvider<PrometheusMeterRegistry> meters,
                ObjectProvider<OutboxSink> sink) {
            return DashboardServer.start(
                    DashboardSettings.of(environment),
                    outbox,
                    bundles,
                    new MonitoringController(health.getIfAvailable(), meters.getIfAvailable()),
                    sink.getIfUnique());
        }
    }
}
