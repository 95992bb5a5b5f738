package io.outbox.server.dashboard;

import io.outbox.OutboxAdmin;
import io.outbox.jdbc.Outbox;
import io.outbox.jdbc.OutboxStatus;
import io.outbox.jdbc.spi.OutboxDiagnostics;
import io.outbox.server.report.ExceptionFormatter;
import io.outbox.server.report.SubscriptionStatus;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps recent samples of each subscription in memory. The query rate is independent of the number of clients. */
final class BacklogSampler implements AutoCloseable {

    /** An hour at the default interval. */
    private static final int MAX_SAMPLES = 720;

    private static final Duration QUERY_TIMEOUT = Duration.ofSeconds(5);

    private final Outbox outbox;
    private final BrokerProbe brokerProbe;
    private final OutboxDiagnostics diagnostics;
    private final Duration interval;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("outbox-dashboard").daemon().factory());
    private final ReentrantLock samplingLock = new ReentrantLock();
    private final Deque<Sample> samples = new ArrayDeque<>();
    private List<SubscriptionStatus> latestStatuses = List.of();
    private volatile @Nullable String error;
    private volatile @Nullable Long sampleStartNanos;

    BacklogSampler(Outbox outbox, Duration interval, BrokerProbe brokerProbe) {
        this.outbox = outbox;
        this.brokerProbe = brokerProbe;
        this.diagnostics = outbox.diagnostics();
        this.interval = interval;
        takeSample();
        var _ = timer.scheduleWithFixedDelay(
                this::takeSample, interval.toMillis(), interval.toMillis(), TimeUnit.MILLISECONDS);
    }

    void takeSample() {
        // Serialised, so that a slow sample from before an action cannot overwrite a later sample.
        samplingLock.lock();
        try {
            sampleStartNanos = System.nanoTime();
            addSample(SubscriptionStatus.read(outbox.admin(), diagnostics, false));
            error = null;
        } catch (RuntimeException e) {
            error = ExceptionFormatter.describe(e);
        } finally {
            sampleStartNanos = null;
            samplingLock.unlock();
        }
    }

    private synchronized void addSample(List<SubscriptionStatus> statuses) {
        latestStatuses = statuses;
        samples.addLast(new Sample(
                System.currentTimeMillis(),
                statuses.stream()
                        .collect(Collectors.toMap(
                                SubscriptionStatus::name,
                                status -> List.of(status.countUndelivered(), status.delivered())))));
        if (samples.size() > MAX_SAMPLES) {
            samples.removeFirst();
        }
    }

    Report getReportSince(long time) {
        OutboxStatus status = outbox.status();
        Map<String, String> outages = new TreeMap<>(status.stalls());
        outages.putAll(status.outages());
        String brokerError = brokerProbe.pollError();
        if (brokerError != null) {
            outages.putIfAbsent(OutboxAdmin.BROKER, brokerError);
        }
        synchronized (this) {
            return new Report(
                    outbox.name(),
                    interval.toMillis(),
                    MAX_SAMPLES,
                    getDatabaseError(),
                    outages,
                    latestStatuses,
                    samples.stream().filter(sample -> sample.time() > time).toList());
        }
    }

    private @Nullable String getDatabaseError() {
        Long start = sampleStartNanos;
        if (error == null && start != null && System.nanoTime() - start > QUERY_TIMEOUT.toNanos()) {
            return "The database has not responded for more than " + QUERY_TIMEOUT.toSeconds() + " s.";
        }
        return error;
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }

    /** {@code counts} maps each subscription to its undelivered count and its total delivered count. */
    record Sample(long time, Map<String, List<Long>> counts) {}

    record Report(
            String name,
            long intervalMillis,
            int kept,
            @Nullable String error,
            Map<String, String> outages,
            List<SubscriptionStatus> subscriptions,
            List<Sample> samples) {}
}
