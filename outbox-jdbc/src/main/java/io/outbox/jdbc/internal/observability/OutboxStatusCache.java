package io.outbox.jdbc.internal.observability;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.outbox.Backlog;
import io.outbox.jdbc.OutboxStatus;
import io.outbox.jdbc.spi.SqlExceptions;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Reads the status on demand, however many gauges and probes request it. The query runs on a thread of its own, since a
 * caller that waited for an exhausted pool would time a scrape or a liveness probe out.
 */
public final class OutboxStatusCache {
    private static final long CACHE_TTL_NANOS = Duration.ofSeconds(1).toNanos();
    private static final long READ_TIMEOUT_NANOS = Duration.ofMillis(500).toNanos();
    private static final Duration STALE_THRESHOLD = Duration.ofSeconds(10);

    /** A slow query takes at most a tenth of one connection's time. */
    private static final int REFRESH_DELAY_FACTOR = 9;

    private final Supplier<List<Backlog>> backlog;
    private final Supplier<Map<String, String>> outages;
    private final Supplier<Map<String, String>> stalls;

    private volatile CachedBacklog cached =
            new CachedBacklog(List.of(), "The backlog has not been read yet.", System.nanoTime());
    private PendingRefresh refresh = new PendingRefresh(CompletableFuture.completedFuture(null), 0);

    public OutboxStatusCache(
            Supplier<List<Backlog>> backlog,
            Supplier<Map<String, String>> outages,
            Supplier<Map<String, String>> stalls) {
        this.backlog = backlog;
        this.outages = outages;
        this.stalls = stalls;
    }

    public OutboxStatus get() {
        PendingRefresh current = startRefreshIfExpired();
        try {
            current.done().get(current.start() + READ_TIMEOUT_NANOS - System.nanoTime(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            if (System.nanoTime() - current.start() > STALE_THRESHOLD.toNanos()) {
                return new OutboxStatus(
                        List.of(),
                        "The database has not answered in " + STALE_THRESHOLD.toSeconds() + " s.",
                        outages.get(),
                        stalls.get());
            }
        }
        CachedBacklog latest = cached;
        return new OutboxStatus(latest.backlog(), latest.error(), outages.get(), stalls.get());
    }

    private synchronized PendingRefresh startRefreshIfExpired() {
        long now = System.nanoTime();
        if (refresh.done().isDone() && now - cached.expiryNanos() >= 0) {
            refresh = new PendingRefresh(
                    CompletableFuture.runAsync(
                            () -> cached = readBacklog(now), Thread.ofVirtual().name("outbox-status")::start),
                    now);
        }
        return refresh;
    }

    private CachedBacklog readBacklog(long start) {
        try {
            List<Backlog> read = backlog.get();
            long end = System.nanoTime();
            return new CachedBacklog(
                    read,
                    null,
                    end + Math.clamp((end - start) * REFRESH_DELAY_FACTOR, CACHE_TTL_NANOS, 60 * CACHE_TTL_NANOS));
        } catch (RuntimeException e) {
            return new CachedBacklog(List.of(), SqlExceptions.getFirstLine(e), System.nanoTime() + CACHE_TTL_NANOS);
        }
    }

    private record PendingRefresh(CompletableFuture<?> done, long start) {}

    private record CachedBacklog(
            List<Backlog> backlog, @Nullable String error, long expiryNanos) {}
}
