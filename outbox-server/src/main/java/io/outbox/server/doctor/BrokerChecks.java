package io.outbox.server.doctor;

import io.outbox.kafka.KafkaSink;
import io.outbox.rabbitmq.RabbitMqSink;
import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.report.ExceptionFormatter;
import io.outbox.server.report.TextFormatter;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Checks the connection to the broker, and that it can receive the events of each topic. */
final class BrokerChecks {

    private static final Duration TIMEOUT = Duration.ofSeconds(20);

    private final CommandContext context;
    private final List<String> requiredTopics;
    private @Nullable Set<String> existingTopics;
    private @Nullable RabbitMqSink rabbitMq;

    BrokerChecks(CommandContext context, List<String> requiredTopics) {
        this.context = context;
        this.requiredTopics = requiredTopics;
    }

    void checkConnection(FindingCollector findings, boolean schemaUsable) {
        if (schemaUsable
                && requiredTopics.isEmpty()
                && context.getAdmin().localTopics().contains("*")
                && context.getDiagnostics().sampleUndeliveredTopics().isEmpty()) {
            findings.addSkipped("Every topic is local.");
            return;
        }
        try {
            if (context.getSink() instanceof RabbitMqSink sink) {
                sink.probe(TIMEOUT);
                rabbitMq = sink;
                findings.addOkIfEmpty("RabbitMQ is reachable.");
                return;
            }
            // Lists all topics, because a request by name can auto-create one.
            existingTopics = ((KafkaSink) context.getSink()).listTopics(TIMEOUT);
            findings.addOkIfEmpty(
                    "Kafka is reachable, and lists " + TextFormatter.formatCount(existingTopics.size(), "topic") + ".");
        } catch (RuntimeException e) {
            findings.addProblem(
                    ExceptionFormatter.describe(e),
                    context.isRabbitMqSelected()
                            ? "Check the addresses, credentials and virtual host under spring.rabbitmq."
                            : "Check spring.kafka.bootstrap-servers, the security settings under spring.kafka and outbox.kafka,"
                                    + " and that the brokers' advertised addresses can be reached from here.");
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            findings.addProblem("The check was interrupted.", "Run doctor again.");
        }
    }

    void checkTopics(FindingCollector findings, boolean schemaUsable) {
        if (existingTopics == null && rabbitMq == null) {
            findings.addSkipped("Every topic is local.");
            return;
        }
        SortedSet<String> expectedTopics = new TreeSet<>(requiredTopics);
        if (schemaUsable) {
            expectedTopics.addAll(context.getDiagnostics().sampleUndeliveredTopics());
        }
        if (rabbitMq != null) {
            checkRouting(findings, rabbitMq, expectedTopics);
        } else if (existingTopics != null) {
            checkKafkaTopics(findings, existingTopics, expectedTopics);
        }
        findings.addOkIfEmpty("There are no undelivered events. Use --topic to check specific topics.");
    }

    private static void checkRouting(FindingCollector findings, RabbitMqSink sink, Set<String> expectedTopics) {
        String exchange = sink.settings().exchange();
        try {
            if (!exchange.isEmpty()) {
                sink.findExchangeError(TIMEOUT)
                        .ifPresentOrElse(
                                error -> findings.addProblem(
                                        error, "Declare the exchange, or correct outbox.rabbitmq.exchange."),
                                () -> findings.addSkipped(
                                        "Exchange " + exchange + " exists, but AMQP cannot list its bindings."));
                return;
            }
            for (String topic : expectedTopics) {
                sink.findQueueError(topic, TIMEOUT)
                        .ifPresent(error -> findings.addProblem(
                                error, "Declare the queue " + topic + ". Its events are held until then."));
            }
            if (!expectedTopics.isEmpty()) {
                findings.addOkIfEmpty("RabbitMQ has a queue for " + String.join(", ", expectedTopics) + ".");
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
            findings.addProblem("The check was interrupted.", "Run doctor again.");
        }
    }

    private static void checkKafkaTopics(
            FindingCollector findings, Set<String> existingTopics, Set<String> expectedTopics) {
        for (String topic : expectedTopics) {
            if (!existingTopics.contains(topic)) {
                findings.addProblem(
                        "Kafka has no topic " + topic + ", or this client is not authorized to describe it.",
                        "Create it (kafka-topics.sh --create --topic " + topic + "), or grant DESCRIBE and WRITE on it."
                                + " Its events are held until then.");
            }
        }
        if (!expectedTopics.isEmpty()) {
            findings.addOkIfEmpty("Kafka has " + String.join(", ", expectedTopics) + ".");
        }
    }
}
