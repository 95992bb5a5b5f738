package io.outbox.boot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.outbox.OutboxAdmin;
import io.outbox.OutboxEvent;
import io.outbox.OutboxListener;
import io.outbox.OutboxPublisher;
import io.outbox.PayloadSerializer;
import io.outbox.ReceivedEvent;
import io.outbox.kafka.KafkaPayloadSerializer;
import jakarta.persistence.EntityManager;
import jakarta.persistence.PersistenceContext;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import kotlin.coroutines.Continuation;
import org.apache.kafka.common.serialization.UUIDSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.scheduling.annotation.Async;
import org.springframework.transaction.annotation.Isolation;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;

class ListenersTest {

    record Ticket(String title) {}

    abstract static class GenericListener<T> {
        final List<Object> received = new CopyOnWriteArrayList<>();

        @OutboxListener(topic = "${tickets}", group = "inherited")
        void onInherited(T ticket) {
            received.add(ticket);
        }
    }

    static class ParameterForms extends GenericListener<Ticket> {
        @OutboxListener(topic = "${tickets}", group = "text")
        void onText(String json) {
            received.add(json);
        }

        @OutboxListener(topic = "${tickets}", group = "bytes")
        void onBytes(byte[] json) {
            received.add("bytes " + new String(json, UTF_8));
        }

        @OutboxListener(topic = "${tickets}", group = "whole")
        void onEnvelope(ReceivedEvent<Map<String, String>> event) {
            received.add(event.key() + " " + event.type());
        }

        @OutboxListener(topic = "${tickets}", group = "batch")
        void onBatch(List<Ticket> tickets) {
            received.add(tickets);
        }

        @OutboxListener(topic = "${tickets}", group = "events")
        void onEnvelopeBatch(List<ReceivedEvent<? extends Ticket>> events) {
            received.add(events.getFirst().payload().title());
        }

        @OutboxListener(topic = "lists", group = "lists")
        void onListPayload(ReceivedEvent<List<Ticket>> event) {
            received.add(event.payload().getLast());
        }
    }

    @Test
    void deliversToEveryParameterFormAndKafkaUnderLazyInitialization() {
        ApplicationFixture app = new ApplicationFixture();
        app.createJdbcRunner()
                .withInitializer(context ->
                        context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()))
                .withPropertyValues("tickets=" + app.topic, "outbox.local-topics=lists")
                .withBean(ParameterForms.class)
                .run(context -> {
                    ApplicationFixture.runInTransaction(context, outbox -> {
                        outbox.publish(OutboxEvent.to(app.topic)
                                .key("7")
                                .type("Ticket")
                                .payload(new Ticket("help")));
                        outbox.publish("lists", "7", List.of(new Ticket("first"), new Ticket("last")));
                    });

                    String json = "{\"title\":\"help\"}";
                    await().atMost(ApplicationFixture.TIMEOUT)
                            .untilAsserted(() -> assertThat(context.getBean(ParameterForms.class).received)
                                    .containsExactlyInAnyOrder(
                                            new Ticket("help"),
                                            json,
                                            "bytes " + json,
                                            "7 Ticket",
                                            List.of(new Ticket("help")),
                                            "help",
                                            new Ticket("last")));
                    assertThat(app.awaitPayloads(context)).containsExactly(json);
                });
    }

    static class DepositListener {
        @PersistenceContext
        EntityManager entityManager;

        @Autowired
        JdbcTemplate jdbc;

        @Autowired
        OutboxPublisher outbox;

        @Transactional
        @OutboxListener(topic = "deposits", group = "teller")
        void onEvent(String accessMethod) {
            if (accessMethod.equals("jdbc")) {
                jdbc.update("UPDATE account SET balance = balance + 1");
            } else {
                entityManager.find(Account.class, 1L).balance += 10;
            }
            outbox.publish("receipts", "1", accessMethod);
            if (accessMethod.equals("bad")) {
                throw new IllegalStateException("bad deposit");
            }
        }
    }

    static class ReceiptListener {
        final List<String> received = new CopyOnWriteArrayList<>();

        @OutboxListener(topic = "receipts", group = "files")
        void onEvent(String accessMethod) {
            received.add(accessMethod);
        }
    }

    /** Publishes before the listener beans are instantiated. */
    static class StartupPublisher implements InitializingBean {
        @Autowired
        OutboxPublisher outbox;

        @Autowired
        TransactionTemplate transactions;

        @Override
        public void afterPropertiesSet() {
            transactions.executeWithoutResult(status -> outbox.publish("receipts", "1", "early"));
        }
    }

    @Test
    void jpaAndJdbcWritesCommitOnceWithoutKafka() {
        new ApplicationFixture()
                .createRunner()
                .withPropertyValues(
                        "outbox.local-topics=*",
                        "spring.kafka.bootstrap-servers=127.0.0.1:1",
                        "outbox.retry.max-attempts=1")
                .withBean(StartupPublisher.class)
                .withBean(DepositListener.class)
                .withBean(ReceiptListener.class)
                .run(context -> {
                    JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
                    jdbc.update("INSERT INTO account (id, balance) VALUES (1, 0)");
                    ApplicationFixture.runInTransaction(
                            context,
                            outbox -> List.of("jpa", "jdbc", "jpa", "bad", "jpa")
                                    .forEach(accessMethod -> outbox.publish("deposits", "1", accessMethod)));

                    await().atMost(ApplicationFixture.TIMEOUT).untilAsserted(() -> {
                        assertThat(context.getBean(OutboxAdmin.class)
                                        .dead("teller:deposits", null, 10)
                                        .events())
                                .singleElement()
                                .satisfies(dead -> assertThat(dead.error()).contains("bad deposit"));
                        assertThat(context.getBean(ReceiptListener.class).received)
                                .containsExactly("early", "jpa", "jdbc", "jpa");
                    });
                    assertThat(jdbc.queryForObject("SELECT balance FROM account", Long.class))
                            .isEqualTo(21);
                    assertThat(Thread.getAllStackTraces().keySet())
                            .noneMatch(thread -> thread.getName().matches("kafka-.*outbox.*"));
                });
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                NoParameter.class,
                NonVoidReturn.class,
                RawListParameter.class,
                OutboxEventParameter.class,
                AsyncMethod.class,
                RequiresNewPropagation.class,
                SerializableIsolation.class,
                InvalidTimeout.class,
                NegativeConcurrency.class,
                MandatoryWithoutTransaction.class,
                InvalidTopic.class
            })
    void invalidListenerIsRejectedWithMethodName(Class<?> type) {
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        beans.registerBeanDefinition("invalid", new RootBeanDefinition(type));

        assertThatThrownBy(new ListenerScanner(beans)::scan).hasMessageContaining(type.getName() + ".onEvent ");
    }

    @Test
    void ambiguousListenersFailStartup() {
        new ApplicationFixture()
                .createJdbcRunner()
                .withBean("one", ReceiptListener.class)
                .withBean("two", ReceiptListener.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll(
                                "ReceiptListener.onEvent", "\"one\"", "\"two\"", "same topic and group"));
    }

    @Test
    void kotlinSuspendFunctionIsRejectedWithItsOwnMessage() {
        DefaultListableBeanFactory beans = new DefaultListableBeanFactory();
        beans.registerBeanDefinition("invalid", new RootBeanDefinition(SuspendFunction.class));

        assertThatThrownBy(new ListenerScanner(beans)::scan).hasMessageContainingAll("suspend function", "runBlocking");
    }

    @Test
    void writeOnlySerializerFailsStartup() {
        new ApplicationFixture()
                .createJdbcRunner()
                .withBean(PayloadSerializer.class, () -> KafkaPayloadSerializer.of(new UUIDSerializer()))
                .withBean(TypedListeners.class)
                .run(context -> assertThat(context)
                        .getFailure()
                        .hasMessageContainingAll("TypedListeners.on", "KafkaPayloadSerializer cannot deserialise"));
    }

    @Test
    void methodsOfOneGroupShareSubscriptionAndAttributes() {
        new ApplicationFixture()
                .createJdbcRunner()
                .withPropertyValues("outbox.local-topics=*", "outbox.retry.initial-delay=1ms")
                .withBean(TypedListeners.class)
                .run(context -> {
                    ApplicationFixture.runInTransaction(context, outbox -> {
                        for (Object payload :
                                List.of(new Ticket("1"), new Escalated("1"), new Closed("1"), new Ticket("hang"))) {
                            outbox.publish("tickets", "key", payload);
                        }
                    });

                    await().atMost(ApplicationFixture.TIMEOUT)
                            .untilAsserted(() -> assertThat(context.getBean(OutboxAdmin.class)
                                            .dead("support:tickets", null, 10)
                                            .events())
                                    .singleElement()
                                    .satisfies(dead -> {
                                        assertThat(dead.attempts()).isEqualTo(1);
                                        assertThat(dead.error()).contains("500 ms");
                                    }));
                    assertThat(context.getBean(TypedListeners.class).received.stream()
                                    .distinct())
                            .containsExactly(new Ticket("1"), new Closed("1"));
                });
    }

    record Closed(String title) {}

    record Escalated(String title) {}

    static class TypedListeners {
        final List<Object> received = new CopyOnWriteArrayList<>();

        @OutboxListener(
                topic = "tickets",
                group = "support",
                timeout = "${ticket.timeout:500ms}",
                ignoreOtherTypes = true)
        void onTicket(Ticket ticket) throws InterruptedException {
            if (ticket.title().equals("hang")) {
                new CountDownLatch(1).await();
            }
            received.add(ticket);
        }

        @OutboxListener(topic = "tickets", group = "support", maxAttempts = 1)
        void onClosed(Closed closed) {
            received.add(closed);
        }
    }

    /** The signature to which Kotlin compiles {@code suspend fun onEvent(payload: String)}. */
    static class SuspendFunction {
        @OutboxListener(topic = "t", group = "g")
        Object onEvent(String payload, Continuation<Object> continuation) {
            return payload;
        }
    }

    static class InvalidTimeout {
        @OutboxListener(topic = "t", group = "g", timeout = "soon")
        void onEvent(String payload) {}
    }

    static class NegativeConcurrency {
        @OutboxListener(topic = "t", group = "g", concurrency = -1)
        void onEvent(String payload) {}
    }

    static class MandatoryWithoutTransaction {
        @Transactional(propagation = Propagation.MANDATORY)
        @OutboxListener(topic = "t", group = "g", transactional = false)
        void onEvent(String payload) {}
    }

    static class NoParameter {
        @OutboxListener(topic = "t", group = "g")
        void onEvent() {}
    }

    static class NonVoidReturn {
        @OutboxListener(topic = "t", group = "g")
        String onEvent(String payload) {
            return payload;
        }
    }

    static class RawListParameter {
        @SuppressWarnings("rawtypes")
        @OutboxListener(topic = "t", group = "g")
        void onEvent(List payloads) {}
    }

    static class OutboxEventParameter {
        @OutboxListener(topic = "t", group = "g")
        void onEvent(OutboxEvent event) {}
    }

    static class AsyncMethod {
        @Async
        @OutboxListener(topic = "t", group = "g")
        void onEvent(String payload) {}
    }

    @Transactional(propagation = Propagation.REQUIRES_NEW)
    static class RequiresNewPropagation {
        @OutboxListener(topic = "t", group = "g")
        void onEvent(String payload) {}
    }

    static class SerializableIsolation {
        @Transactional(isolation = Isolation.SERIALIZABLE)
        @OutboxListener(topic = "t", group = "g")
        void onEvent(String payload) {}
    }

    static class InvalidTopic {
        @OutboxListener(topic = "orders.*", group = "g")
        void onEvent(String payload) {}
    }
}
