package io.outbox.benchmarks.modulith;

import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.OrderService;
import io.outbox.benchmarks.node.SpringOrderService;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.modulith.events.EventExternalizationConfiguration;
import org.springframework.modulith.events.RoutingTarget;
import org.springframework.transaction.support.TransactionTemplate;

@SpringBootApplication
class ModulithApplication {
    @Bean
    OrderService orderService(
            TransactionTemplate transactions, JdbcTemplate jdbc, ApplicationEventPublisher publisher) {
        return new SpringOrderService(transactions, jdbc, events -> events.forEach(publisher::publishEvent));
    }

    @Bean
    EventExternalizationConfiguration externalization() {
        return EventExternalizationConfiguration.externalizing()
                .selectByType(Event.class)
                .mapping(Event.class, Event::payload)
                .route(
                        Event.class,
                        event -> RoutingTarget.forTarget(event.topic()).andKey(event.key()))
                .build();
    }
}
