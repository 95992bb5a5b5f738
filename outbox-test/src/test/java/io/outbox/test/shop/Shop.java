package io.outbox.test.shop;

import org.springframework.boot.autoconfigure.SpringBootApplication;

/** A sample application. Its settings make the topic {@code invoices} local. */
@SpringBootApplication
class Shop {}
