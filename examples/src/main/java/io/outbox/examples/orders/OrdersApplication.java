package io.outbox.examples.orders;

import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;

@SpringBootApplication
public class OrdersApplication {

    static void main(String[] arguments) {
        builder().run(arguments);
    }

    public static SpringApplicationBuilder builder() {
        return new SpringApplicationBuilder(OrdersApplication.class).properties("spring.config.name=orders");
    }
}
