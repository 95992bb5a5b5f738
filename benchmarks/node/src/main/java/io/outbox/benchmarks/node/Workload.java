package io.outbox.benchmarks.node;

import java.io.Serializable;
import java.util.Base64;
import java.util.List;
import java.util.Random;

/**
 * A numbered series of events, and how to write them. Event {@code n} is the same in every JVM, so that the harness can
 * compare what arrived with what was written.
 *
 * @param transactionsPerSecond 0 for no rate limit
 */
public record Workload(
        List<String> topics,
        int events,
        int keys,
        int payloadBytes,
        int eventsPerTransaction,
        int writers,
        int transactionsPerSecond)
        implements Serializable {
    private static final int DIGITS = 10;
    private static final int MAX_PAYLOAD_BYTES = 1 << 20;
    private static final String RANDOM_TEXT = createRandomText();

    public Workload withTopics(List<String> topics) {
        return new Workload(topics, events, keys, payloadBytes, eventsPerTransaction, writers, transactionsPerSecond);
    }

    public int getTransactionCount() {
        return Math.ceilDiv(events, eventsPerTransaction);
    }

    /** The payload is ASCII: the event's number, then random text, so that it compresses poorly. */
    public Event createEvent(int n) {
        String number = Integer.toString(n);
        int offset = (int) (n * 7_919L % (RANDOM_TEXT.length() - MAX_PAYLOAD_BYTES));
        String payload = "0".repeat(DIGITS - number.length())
                + number
                + RANDOM_TEXT.substring(offset, offset + payloadBytes - DIGITS);
        return new Event(topics.get(n % topics.size()), "key-" + n % keys, payload);
    }

    public static int parseEventNumber(String payload) {
        return Integer.parseInt(payload, 0, DIGITS, 10);
    }

    private static String createRandomText() {
        byte[] bytes = new byte[6 * MAX_PAYLOAD_BYTES];
        new Random(1).nextBytes(bytes);
        return Base64.getUrlEncoder().encodeToString(bytes);
    }
}
