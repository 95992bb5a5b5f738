package io.outbox.jdbc.internal.publish;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.Inbox;
import io.outbox.OutboxException;
import io.outbox.jdbc.internal.store.JdbcInboxStore;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** Inserts the ids before the callback runs, so that a concurrent caller with the same id blocks on the row lock. */
public final class JdbcInbox implements Inbox {

    private static final int IDS_PER_STATEMENT = 1000;

    private final TransactionValidator transactionValidator;
    private final JdbcInboxStore store;

    public JdbcInbox(DataSource dataSource, JdbcInboxStore store) {
        this.transactionValidator = new TransactionValidator(dataSource);
        this.store = store;
    }

    @Override
    public <T> List<T> once(
            String consumer, List<T> events, Function<? super T, String> idExtractor, Consumer<List<T>> callback) {
        validateText(consumer, "consumer", MAX_CONSUMER_BYTES);
        OutboxTransactionSynchronization synchronization = transactionValidator.requireWritableTransaction(
                "once", reason -> new OutboxException("Cannot use the inbox: " + reason));
        Map<String, T> eventsById = new LinkedHashMap<>();
        events.forEach(
                event -> eventsById.putIfAbsent(validateText(idExtractor.apply(event), "id", MAX_ID_BYTES), event));
        boolean completed = false;
        try {
            eventsById.keySet().retainAll(insertIds(consumer, eventsById.keySet()));
            List<T> newEvents = List.copyOf(eventsById.values());
            if (!newEvents.isEmpty()) {
                callback.accept(newEvents);
            }
            completed = true;
            return newEvents;
        } finally {
            if (!completed) {
                synchronization.forbidCommit("the callback of Inbox.once(consumer=" + consumer
                        + ") threw an exception, and a commit would mark its ids as processed");
            }
        }
    }

    /** Inserts in sorted order, so that two batches with the same ids cannot deadlock. */
    private Set<String> insertIds(String consumer, Set<String> ids) {
        List<String> sortedIds = ids.stream().sorted().toList();
        Set<String> insertedIds = new HashSet<>();
        for (int fromIndex = 0; fromIndex < sortedIds.size(); fromIndex += IDS_PER_STATEMENT) {
            insertedIds.addAll(store.insertIfAbsent(
                    transactionValidator.getConnection(),
                    consumer,
                    sortedIds.subList(fromIndex, Math.min(sortedIds.size(), fromIndex + IDS_PER_STATEMENT))));
        }

        return insertedIds;
    }

    private static String validateText(@Nullable String text, String parameterName, int maxBytes) {
        if (text == null
                || text.isEmpty()
                || text.length() > maxBytes
                || text.getBytes(UTF_8).length > maxBytes
                || !UTF_8.newEncoder().canEncode(text)) {
            throw new IllegalArgumentException(
                    "Inbox " + parameterName + " must be valid UTF-8 of 1 to " + maxBytes + " bytes.");
        }
        return text;
    }
}
