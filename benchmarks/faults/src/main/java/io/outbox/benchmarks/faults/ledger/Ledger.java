package io.outbox.benchmarks.faults.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.OutboxEvent;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import javax.sql.DataSource;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.jdbc.datasource.SingleConnectionDataSource;

/** Numbers each account's events under its row lock, publishes them, and records them, all in one transaction. */
public final class Ledger {
    public static final String PLAIN_TOPIC = "plain";

    /** Some of its events are larger than {@link #LARGE_BYTES}, so that a lower limit on the topic rejects them. */
    public static final String MIXED_TOPIC = "mixed";

    /** It goes to the listeners too. */
    public static final String COUNTED_TOPIC = "counted";

    public static final List<String> TOPICS = List.of(PLAIN_TOPIC, MIXED_TOPIC, COUNTED_TOPIC);
    public static final int LARGE_BYTES = 8192;

    /** The writers use the accounts below this number. */
    public static final int ACCOUNTS = 2000;

    /** Enough to reach every lane. The writers do not use them, and so do not wait for their locks. */
    public static final int RESERVED_ACCOUNTS = 100;

    /** The groups that count the events of {@link #COUNTED_TOPIC}. */
    public static final String SINGLE_GROUP = "single";

    public static final String BATCH_GROUP = "batch";

    /** A non-transactional group, which receives each event at least once. */
    public static final String REMOTE_GROUP = "remote";

    public static final List<String> TRANSACTIONAL_GROUPS = List.of(SINGLE_GROUP, BATCH_GROUP);
    public static final List<String> GROUPS = List.of(SINGLE_GROUP, BATCH_GROUP, REMOTE_GROUP);

    private static final int SMALL_BYTES = 100;
    private static final int ONE_LARGE_IN = 200;

    private final JdbcClient jdbc;
    private final Function<OutboxEvent, UUID> publish;
    private final RandomGenerator random;

    private record Entry(String eventId, String topic, String key, long sequence, long checksum) {}

    /** The caller ends the connection's transaction. */
    public Ledger(Connection connection, Function<OutboxEvent, UUID> publish, RandomGenerator random) {
        this.jdbc = JdbcClient.create(new SingleConnectionDataSource(connection, true));
        this.publish = publish;
        this.random = random;
    }

    public static void createRows(DataSource dataSource) {
        new JdbcTemplate(dataSource)
                .update("INSERT INTO account VALUES "
                        + IntStream.range(0, ACCOUNTS + RESERVED_ACCOUNTS)
                                .mapToObj(account -> "(" + account + ", 0)")
                                .collect(Collectors.joining(", ")));
        new JdbcTemplate(dataSource)
                .update("INSERT INTO counter (listener, account) VALUES "
                        + IntStream.range(0, ACCOUNTS + RESERVED_ACCOUNTS)
                                .boxed()
                                .flatMap(account -> TRANSACTIONAL_GROUPS.stream()
                                        .map(group -> "('" + group + "', '" + toKey(account) + "')"))
                                .collect(Collectors.joining(", ")));
    }

    /** Returns the number of events. */
    public int writeEntries(IntStream accounts, int eventsPerAccount) {
        var entries = new ArrayList<Entry>();
        // In one order, so that writers do not deadlock.
        accounts.distinct().sorted().forEach(account -> {
            long last = allocateSequence(account, eventsPerAccount);
            for (long sequence = last - eventsPerAccount + 1; sequence <= last; sequence++) {
                entries.add(publish(toKey(account), sequence));
            }
        });
        jdbc.sql("INSERT INTO entry VALUES "
                        + String.join(", ", Collections.nCopies(entries.size(), "(?, ?, ?, ?, ?, ?)")))
                .params(entries.stream()
                        .flatMap(it -> Stream.<Object>of(
                                it.eventId(),
                                it.topic(),
                                it.key(),
                                it.sequence(),
                                it.checksum(),
                                System.currentTimeMillis()))
                        .toList())
                .update();
        return entries.size();
    }

    private long allocateSequence(int account, int events) {
        jdbc.sql("UPDATE account SET sequence = sequence + ? WHERE id = ?")
                .params(events, account)
                .update();
        return jdbc.sql("SELECT sequence FROM account WHERE id = ?")
                .param(account)
                .query(Long.class)
                .single();
    }

    private Entry publish(String key, long sequence) {
        boolean mixed = random.nextBoolean();
        String topic = mixed ? MIXED_TOPIC : random.nextInt(5) == 0 ? COUNTED_TOPIC : PLAIN_TOPIC;
        int padding = mixed && random.nextInt(ONE_LARGE_IN) == 0 ? LARGE_BYTES : SMALL_BYTES;
        byte[] payload = (key + " " + sequence + " ".repeat(padding)).getBytes(UTF_8);
        UUID id = publish.apply(OutboxEvent.to(topic).key(key).payload(payload));
        return new Entry(id.toString(), topic, key, sequence, computeChecksum(payload));
    }

    public static long computeChecksum(byte[] payload) {
        var checksum = new CRC32();
        checksum.update(payload);
        return checksum.getValue();
    }

    public static String toKey(int account) {
        return "account-" + account;
    }
}
