package io.outbox.examples.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Posts each event to {@code <baseUri>/<topic>}, with its id as the header {@code Idempotency-Key}. */
public final class WebhookSink implements OutboxSink {
    private final HttpClient httpClient = HttpClient.newHttpClient();
    private final URI baseUri;

    public WebhookSink(URI baseUri) {
        this.baseUri = baseUri;
    }

    @Override
    public List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) throws InterruptedException {
        // Requests start in the first half of the timeout, and each may take the other half.
        Duration requestTimeout = timeout.dividedBy(2);
        long startDeadlineNanos = System.nanoTime() + requestTimeout.toNanos();
        Set<Object> failedKeys = new HashSet<>();
        boolean unavailable = false;
        List<Outcome> outcomes = new ArrayList<>();
        for (OutboxRecord record : records) {
            boolean skip = unavailable
                    || failedKeys.contains(record.orderingKey())
                    || System.nanoTime() - startDeadlineNanos > 0;
            Outcome outcome = skip ? Outcome.UNSENT : postRecord(record, requestTimeout);
            if (!(outcome instanceof Outcome.Delivered)) {
                failedKeys.add(record.orderingKey());
                unavailable |= outcome instanceof Outcome.Unavailable;
            }
            outcomes.add(outcome);
        }
        return outcomes;
    }

    private Outcome postRecord(OutboxRecord record, Duration timeout) throws InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(baseUri + "/" + record.topic()))
                .header("Idempotency-Key", URLEncoder.encode(record.id(), UTF_8))
                .timeout(timeout)
                .POST(BodyPublishers.ofByteArray(requireNonNullElse(record.payload(), new byte[0])))
                .build();
        try {
            int status = httpClient.send(request, BodyHandlers.discarding()).statusCode();
            return switch (status) {
                case 401, 429, 502, 503, 504 -> new Outcome.Unavailable("HTTP " + status);
                case 403, 404 -> new Outcome.Blocked("HTTP " + status);
                default -> status / 100 == 2 ? Outcome.DELIVERED : new Outcome.Refused("HTTP " + status);
            };
        } catch (IOException e) {
            return new Outcome.Unavailable(e.toString());
        }
    }

    @Override
    public void close() {
        httpClient.close();
    }
}
