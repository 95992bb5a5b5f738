package io.outbox.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.outbox.kafka.ProducerPool.PooledProducer;
import io.outbox.testservers.KafkaCluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimingHeuristicsTest {

    /** Overflows during each test, as {@link System#nanoTime} may. */
    private final AtomicLong nanoClock = new AtomicLong(Long.MAX_VALUE - 1000);

    @ParameterizedTest
    @CsvSource({
        "499, true, true, true, true",
        "500, false, true, true, true",
        "1499, false, true, true, true",
        "1500, false, false, true, true",
        "2999, false, false, true, true",
        "3000, false, false, false, true",
        "4999, false, false, false, true",
        "5000, false, false, false, false"
    })
    void deadlineEndsEachPhaseAtItsFractionOfTheTimeout(
            long elapsedMillis, boolean propagation, boolean resolution, boolean sending, boolean waiting) {
        var deadline = new DeliveryDeadline(Duration.ofSeconds(8), nanoClock::get);
        advanceClock(elapsedMillis);

        assertThat(deadline.allowsMetadataPropagation(0)).isEqualTo(propagation);
        assertThat(deadline.allowsTopicResolution(0)).isEqualTo(resolution);
        assertThat(deadline.allowsSending()).isEqualTo(sending);
        assertThat(deadline.allowsWaiting()).isEqualTo(waiting);
    }

    @Test
    void failureReducesByteLimitForTenMinutes() {
        var limit = new AdaptiveByteLimit(32_768, nanoClock::get);
        limit.reduceBelow(32_768);
        assertThat(limit.getBytes()).isEqualTo(8192);
        limit.reduceBelow(8192);
        limit.reduceBelow(32_768);

        advanceClock(599_999);
        assertThat(limit.getBytes()).isEqualTo(4096);
        advanceClock(1);
        assertThat(limit.getBytes()).isEqualTo(32_768);
    }

    @Test
    void cachedErrorsExpireButFailureStateRemainsUntilSuccess() {
        var cache = new TopicHealthCache(nanoClock::get);
        var partition = new TopicPartition("orders", 0);
        assertThat(cache.recordPartitionTimeout(partition)).isFalse();
        assertThat(cache.recordPartitionTimeout(partition)).isTrue();
        cache.blockTopic("orders", "topic error", Duration.ofSeconds(1));
        cache.blockPartition(partition, "partition error", Duration.ofSeconds(2));

        advanceClock(999);
        assertThat(cache.findError("orders")).isEqualTo("topic error");
        advanceClock(1);
        assertThat(cache.findError("orders")).isNull();
        assertThat(cache.findError(partition)).isEqualTo("partition error");
        advanceClock(1000);
        assertThat(cache.findError(partition)).isNull();
        assertThat(cache.hasFailed("orders") && cache.hasFailed(partition)).isTrue();

        cache.markTopicAvailable("orders");
        cache.markPartitionHealthy(new PendingRecord(TestRecords.inPartition("orders", 0)));
        assertThat(cache.hasFailed("orders") || cache.hasFailed(partition)).isFalse();
    }

    @Test
    void changedPartitionCountIsUsableAfterThreeSecondsWithoutAnotherChange() {
        var tracker = new PartitionCountTracker(nanoClock::get);
        assertThat(tracker.recordCount("orders", 2)).isTrue();
        assertThat(tracker.recordCount("orders", 6)).isFalse();
        advanceClock(1000);
        // A producer with older metadata.
        assertThat(tracker.recordCount("orders", 2)).isFalse();
        assertThat(tracker.recordCount("orders", 6)).isFalse();

        advanceClock(2999);
        assertThat(tracker.recordCount("orders", 6)).isFalse();
        advanceClock(1);
        assertThat(tracker.recordCount("orders", 6)).isTrue();
    }

    @Test
    void throttledTimeoutSuspendsSendingForTheLongestThrottleTimeAndLimitsAttempts() {
        var throttle = new QuotaThrottle("shop", nanoClock::get);
        throttle.recordTimeout(Duration.ofSeconds(9), QuotaThrottle.UNLIMITED);
        throttle.recordTimeout(Duration.ofSeconds(2), QuotaThrottle.UNLIMITED);

        advanceClock(8999);
        assertThatThrownBy(throttle::checkBackoffElapsed).hasMessageContaining("client.id=shop");
        advanceClock(1);
        throttle.checkBackoffElapsed();
        assertThat(throttle.getAttemptByteLimit()).isEqualTo(65_536);
    }

    @Test
    void sendFailureIsRecentForOneMinute() {
        var cache = new TopicHealthCache(nanoClock::get);
        assertThat(cache.hasRecentFailure()).isFalse();
        cache.recordSendFailure();

        advanceClock(59_999);
        assertThat(cache.hasRecentFailure()).isTrue();
        advanceClock(1);
        assertThat(cache.hasRecentFailure()).isFalse();
    }

    @Test
    void connectionBackoffDoublesUpToThirtySecondsUntilReset() throws InterruptedException {
        var error = new KafkaException("authentication failed");
        try (var client =
                new MetadataClient(createSettings(KafkaCluster.shared().bootstrapServers()), nanoClock::get)) {
            for (int expectedSeconds : new int[] {1, 2, 4, 8, 16, 30, 30}) {
                client.increaseBackoff(error);
                advanceClock(expectedSeconds * 1000L - 1);
                assertThatThrownBy(() -> client.listTopics(Duration.ofMinutes(1)))
                        .isSameAs(error);
                advanceClock(1);
                assertThat(client.listTopics(Duration.ofMinutes(1))).isNotNull();
            }
            client.increaseBackoff(error);
            client.resetBackoff();
            assertThat(client.listTopics(Duration.ofMinutes(1))).isNotNull();
        }
    }

    @Test
    void idleProducerWithoutConnectionIsEvictedAfterTwoSeconds() throws IOException {
        try (Socket unconnected = reserveClosedPort();
                var pool =
                        new ProducerPool(createSettings("127.0.0.1:" + unconnected.getLocalPort()), nanoClock::get)) {
            PooledProducer producer = pool.acquireProducer();
            pool.releaseProducer(producer);

            advanceClock(2000);
            pool.evictDisconnectedProducers();
            assertThat(producer.isAborted()).isFalse();
            advanceClock(1);
            await().atMost(Duration.ofSeconds(60)).until(producer::isAborted);
        }
    }

    /** A socket that is bound but not listening refuses connections. */
    private static Socket reserveClosedPort() throws IOException {
        Socket socket = new Socket();
        socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        return socket;
    }

    private static ProducerSettings createSettings(String bootstrapServers) {
        return new ProducerSettings(Map.of(), Map.of("bootstrap.servers", bootstrapServers));
    }

    private void advanceClock(long millis) {
        nanoClock.addAndGet(Duration.ofMillis(millis).toNanos());
    }
}
