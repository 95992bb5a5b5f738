package io.outbox.examples.tickets;

import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;

@SpringBootApplication
public class TicketsApplication {

    static void main(String[] arguments) {
        builder().run(arguments);
    }

    public static SpringApplicationBuilder builder() {
        return new SpringApplicationBuilder(TicketsApplication.class).properties("spring.config.name=tickets");
    }
}
