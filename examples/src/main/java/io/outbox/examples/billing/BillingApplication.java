package io.outbox.examples.billing;

import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;

/** Another service, with a database of its own, that consumes the shop's orders. */
@SpringBootApplication
public class BillingApplication {
    static void main(String[] arguments) {
        new SpringApplicationBuilder(BillingApplication.class)
                .properties("spring.config.name=billing")
                .run(arguments);
    }
}
