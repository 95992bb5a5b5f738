package io.outbox.examples.shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Every instance takes orders and relays events. Instances share the work through the database alone. */
@SpringBootApplication
public class ShopApplication {
    static void main(String[] arguments) {
        SpringApplication.run(ShopApplication.class, arguments);
    }
}
