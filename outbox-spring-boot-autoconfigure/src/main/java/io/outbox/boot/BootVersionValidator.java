package io.outbox.boot;

import io.outbox.OutboxException;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

/** Rejects Spring Boot 3 and older before a linkage error does. It must use only APIs that those versions have. */
final class BootVersionValidator implements ApplicationContextInitializer<ConfigurableApplicationContext> {

    @Override
    public void initialize(ConfigurableApplicationContext context) {
        String version = String.valueOf(SpringBootVersion.getVersion());
        if (version.matches("[1-3]\\..*")) {
            throw new OutboxException(
                    "Outbox requires Spring Boot 4.0 or later, but the application has " + version + ".");
        }
    }
}
