package io.outbox.boot;

import io.outbox.OutboxException;
import io.outbox.capture.Capture;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.spi.DatabaseType;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.sql.init.dependency.DependsOnDatabaseInitialization;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Configures capture for the application's outbox, if outbox-capture is on the class path. */
@AutoConfiguration(after = OutboxAutoConfiguration.class)
@ConditionalOnBean(OutboxFactory.class)
public final class OutboxCaptureAutoConfiguration {

    private static boolean isCaptureConfigured(OutboxProperties properties) {
        return !properties.capture().tables().isEmpty()
                || !properties.capture().poll().isEmpty()
                || properties.router().connector() != null;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnMissingClass("io.outbox.capture.Capture")
    static class CaptureMissingConfiguration {

        @Bean
        SmartInitializingSingleton outboxCaptureCheck(OutboxProperties properties) {
            return () -> {
                if (isCaptureConfigured(properties)) {
                    throw new OutboxException(
                            "outbox.capture or outbox.router is configured. Add the dependency io.outbox:outbox-capture.");
                }
            };
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(Capture.class)
    static class CaptureConfiguration {

        @Bean
        PollDataSourceRegistry outboxPollDataSources() {
            return new PollDataSourceRegistry();
        }

        @Bean
        @ConditionalOnSingleCandidate(Outbox.class)
        @ConditionalOnMissingBean
        @Nullable
        Capture outboxCapture(Outbox outbox, OutboxProperties properties, PollDataSourceRegistry dataSources) {
            if (outbox.captureContext().databaseType() != DatabaseType.H2) {
                return CaptureFactory.of(outbox, properties, dataSources);
            }
            if (isCaptureConfigured(properties)) {
                LoggerFactory.getLogger(OutboxCaptureAutoConfiguration.class)
                        .warn(
                                "outbox.capture or outbox.router is configured, but H2 does not support capture. No change is captured.");
            }
            return null;
        }

        /** Runs after the application's tables are created, and before the relay starts. */
        @Bean
        @DependsOnDatabaseInitialization
        SmartInitializingSingleton outboxCaptureStarter(
                ObjectProvider<Capture> captures, ObjectProvider<Outbox> outboxes, OutboxProperties properties) {
            return () -> {
                if (isCaptureConfigured(properties)
                        && outboxes.getIfUnique() == null
                        && captures.stream().findAny().isEmpty()) {
                    throw new OutboxException(
                            "outbox.capture or outbox.router is configured, but there are several outboxes."
                                    + " Mark one as @Primary, or declare a Capture bean.");
                }
                captures.forEach(Capture::start);
            };
        }
    }
}
