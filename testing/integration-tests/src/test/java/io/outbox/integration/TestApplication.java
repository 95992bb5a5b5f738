package io.outbox.integration;

import io.outbox.testservers.Database;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;

/** A Spring Boot application with every auto-configuration. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
class TestApplication {
    static final Duration TIMEOUT = Duration.ofSeconds(60);

    static ConfigurableApplicationContext start(Class<?> beans, List<String> settings, String... additionalSettings) {
        return new SpringApplicationBuilder(TestApplication.class, beans)
                .properties("spring.main.web-application-type=none")
                .properties(settings.toArray(String[]::new))
                .properties(additionalSettings)
                .run();
    }

    static List<String> getDataSourceSettings(Database database) {
        return new ArrayList<>(List.of(
                "spring.datasource.url=" + database.url(),
                "spring.datasource.username=" + database.user(),
                "spring.datasource.password=" + database.password()));
    }
}
