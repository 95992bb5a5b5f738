package io.outbox.server.bootstrap;

import io.outbox.OutboxAdmin;
import io.outbox.boot.CaptureFactory;
import io.outbox.boot.OutboxKafkaAutoConfiguration;
import io.outbox.boot.OutboxProperties;
import io.outbox.boot.OutboxRabbitMqAutoConfiguration;
import io.outbox.capture.Capture;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.OutboxBuilder;
import io.outbox.jdbc.settings.SchemaSettings;
import io.outbox.jdbc.spi.OutboxDiagnostics;
import io.outbox.sink.OutboxSink;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.kafka.autoconfigure.KafkaAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Import;

/**
 * The outbox that a command operates on. Its auto-configuration is not loaded, so nothing relays, migrates or stores
 * a setting. Connections are opened lazily.
 */
public final class CommandContext implements AutoCloseable {

    private final CommandLineSettings settings;
    private final ConfigurableApplicationContext applicationContext;
    private final OutboxProperties properties;
    private @Nullable ConfigurableApplicationContext sinkContext;
    private @Nullable Outbox outbox;
    private @Nullable OutboxDiagnostics diagnostics;

    private CommandContext(CommandLineSettings settings) {
        this.settings = settings;
        this.applicationContext = startContext(DataSourceConfiguration.class);
        this.properties = applicationContext.getBean(OutboxProperties.class);
    }

    public static CommandContext of(CommandLineSettings settings) {
        return new CommandContext(settings);
    }

    private ConfigurableApplicationContext startContext(Class<?> configurationClass) {
        return settings.startContext(
                new SpringApplication(configurationClass),
                Map.of(
                        "spring.main.lazy-initialization", "true",
                        "spring.main.keep-alive", "false",
                        "spring.main.register-shutdown-hook", "false",
                        "spring.datasource.hikari.minimum-idle", "0",
                        "logging.config", "classpath:io/outbox/server/bootstrap/command-logback.xml"));
    }

    public SchemaSettings getSchemaSettings() {
        return new SchemaSettings(
                properties.schema().name(), properties.schema().migrate());
    }

    /** If no name is configured, a command uses the name that is stored in the schema. */
    private @Nullable String getConfiguredName() {
        return properties.name() != null
                ? properties.name()
                : applicationContext.getEnvironment().getProperty("spring.application.name");
    }

    /** Does not require an installed schema. */
    public OutboxDiagnostics getDiagnostics() {
        if (diagnostics == null) {
            diagnostics =
                    Outbox.builder(getDataSource()).schema(getSchemaSettings()).diagnostics();
        }
        return diagnostics;
    }

    /** Throws unless the schema can be used. */
    public Outbox getOutbox() {
        if (outbox == null) {
            String name = getConfiguredName() != null
                    ? getConfiguredName()
                    : getDiagnostics().getSchemaState().outboxName();
            OutboxBuilder builder = Outbox.builder(getDataSource()).schema(getSchemaSettings());
            outbox = (name == null ? builder : builder.name(name)).open();
        }
        return outbox;
    }

    public OutboxAdmin getAdmin() {
        return getOutbox().admin();
    }

    /** The captures that are stored in the database, regardless of the settings. */
    public Capture getCapture() {
        return Capture.builder(getOutbox()).build();
    }

    /** Returns the SQL that installs the configured triggers. */
    public String generateTriggerScript() {
        return CaptureFactory.of(getOutbox(), properties).sql();
    }

    /** The sink has a separate context, so that other commands start faster. */
    public OutboxSink getSink() {
        if (sinkContext == null) {
            sinkContext = startContext(SinkConfiguration.class);
        }
        return sinkContext.getBean(OutboxSink.class);
    }

    public boolean isRabbitMqSelected() {
        return properties.broker() == OutboxProperties.Broker.RABBITMQ;
    }

    private DataSource getDataSource() {
        CommandLineSettings.requireDatabase(applicationContext.getEnvironment());
        return applicationContext.getBean(DataSource.class);
    }

    @Override
    public void close() {
        if (sinkContext != null) {
            sinkContext.close();
        }
        applicationContext.close();
    }

    @Import(DataSourceAutoConfiguration.class)
    @EnableConfigurationProperties(OutboxProperties.class)
    static final class DataSourceConfiguration {}

    @ImportAutoConfiguration({
        SslAutoConfiguration.class,
        KafkaAutoConfiguration.class,
        OutboxKafkaAutoConfiguration.class,
        OutboxRabbitMqAutoConfiguration.class
    })
    @Import(RabbitMqConfiguration.class)
    static final class SinkConfiguration {}
}
