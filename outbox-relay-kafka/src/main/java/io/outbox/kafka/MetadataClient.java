package io.outbox.kafka;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Checks that the cluster is reachable and that a topic exists. It uses a consumer, the only Kafka client without a
 * background thread: a producer or an admin client would keep reconnecting, and log every failure.
 */
final class MetadataClient implements AutoCloseable {

    private static final Duration MAX_BACKOFF = Duration.ofSeconds(30);

    private final ProducerSettings settings;
    private final LongSupplier nanoClock;
    private final Set<InetSocketAddress> brokerAddresses = ConcurrentHashMap.newKeySet();
    private final ReentrantLock lock = new ReentrantLock();
    private @Nullable KafkaConsumer<byte[], byte[]> consumer;
    private volatile @Nullable ConnectionBackoff backoff;

    MetadataClient(ProducerSettings settings, LongSupplier nanoClock) {
        this.settings = settings;
        this.nanoClock = nanoClock;
        for (String server : settings.getBootstrapServers()) {
            brokerAddresses.add(InetSocketAddress.createUnresolved(Utils.getHost(server), Utils.getPort(server)));
        }
    }

    /** Returns the partitions of each topic that the principal may describe. Throws if no broker responds. */
    Map<String, List<PartitionInfo>> listTopics(Duration timeout) throws InterruptedException {
        ConnectionBackoff previous = backoff;
        if (previous != null && nanoClock.getAsLong() - previous.startNanos() < previous.delayNanos()) {
            throw previous.error();
        }
        checkBrokerReachable(timeout.dividedBy(4));
        Map<String, List<PartitionInfo>> topics =
                queryMetadata(timeout.dividedBy(4), client -> client.listTopics(timeout.dividedBy(2)));
        topics.values().forEach(this::cacheBrokerAddresses);
        return topics;
    }

    /** Returns empty if the metadata of {@code topic} has no error. Throws if no broker responds. */
    Optional<String> findTopicError(String topic, Duration timeout) throws InterruptedException {
        try {
            List<PartitionInfo> partitions = queryMetadata(timeout, client -> client.partitionsFor(topic, timeout));
            cacheBrokerAddresses(partitions);
            return partitions.isEmpty() ? Optional.of("Topic " + topic + " does not exist") : Optional.empty();
        } catch (TopicAuthorizationException | InvalidTopicException e) {
            return Optional.of(KafkaErrorClassifier.describeError(e));
        }
    }

    /** Queries a broker, not a cache. Returns 0 if {@code topic} does not exist or cannot be described. */
    int queryPartitionCount(String topic, Duration timeout) throws InterruptedException {
        try {
            return queryMetadata(timeout, client -> client.partitionsFor(topic, timeout))
                    .size();
        } catch (TopicAuthorizationException _) {
            return 0;
        }
    }

    /** Throws if every known broker refuses a TCP connection. Unlike a Kafka client, this logs nothing. */
    void checkBrokerReachable(Duration timeout) {
        int timeoutMillis = (int) Math.max(1, timeout.toMillis() / brokerAddresses.size());
        List<String> failures = new ArrayList<>();
        for (InetSocketAddress address : brokerAddresses) {
            String hostAndPort = address.getHostString() + ":" + address.getPort();
            try {
                // As Kafka's client does, this tries every IP address of a host name.
                for (InetAddress ipAddress : InetAddress.getAllByName(address.getHostString())) {
                    try (Socket socket = new Socket()) {
                        socket.connect(new InetSocketAddress(ipAddress, address.getPort()), timeoutMillis);
                        return;
                    } catch (SocketTimeoutException e) {
                        return;
                    } catch (IOException e) {
                        failures.add(hostAndPort + " (" + ipAddress.getHostAddress() + ": " + e + ")");
                    }
                }
            } catch (UnknownHostException e) {
                failures.add(hostAndPort + " (" + e + ")");
            }
        }
        throw new KafkaException("No Kafka broker accepts connections at " + String.join(", ", failures));
    }

    /** Kafka's clients log each authentication or configuration error at length, so retries back off exponentially. */
    void increaseBackoff(KafkaException error) {
        ConnectionBackoff previous = backoff;
        long delayNanos = previous == null ? TimeUnit.SECONDS.toNanos(1) : 2 * previous.delayNanos();
        backoff = new ConnectionBackoff(error, nanoClock.getAsLong(), Math.min(delayNanos, MAX_BACKOFF.toNanos()));
    }

    void resetBackoff() {
        backoff = null;
    }

    private <T> T queryMetadata(Duration lockTimeout, Function<KafkaConsumer<byte[], byte[]>, T> query)
            throws InterruptedException {
        if (!lock.tryLock(lockTimeout.toNanos(), TimeUnit.NANOSECONDS)) {
            throw new TimeoutException("Timed out after " + lockTimeout + " waiting for a Kafka metadata request");
        }
        try {
            return query.apply(getConsumer());
        } catch (AuthenticationException e) {
            increaseBackoff(e);
            throw e;
        } finally {
            lock.unlock();
        }
    }

    private KafkaConsumer<byte[], byte[]> getConsumer() {
        if (consumer == null) {
            try {
                consumer = new KafkaConsumer<>(settings.toMetadataConsumerConfig());
            } catch (KafkaException e) {
                increaseBackoff(e);
                throw e;
            }
        }
        return consumer;
    }

    private void cacheBrokerAddresses(List<PartitionInfo> partitions) {
        for (PartitionInfo partition : partitions) {
            for (Node node : partition.replicas()) {
                if (!node.isEmpty()) {
                    brokerAddresses.add(InetSocketAddress.createUnresolved(node.host(), node.port()));
                }
            }
        }
    }

    @Override
    public void close() {
        lock.lock();
        try {
            if (consumer != null) {
                consumer.close(CloseOptions.timeout(Duration.ZERO));
                consumer = null;
            }
        } finally {
            lock.unlock();
        }
    }

    private record ConnectionBackoff(KafkaException error, long startNanos, long delayNanos) {}
}
