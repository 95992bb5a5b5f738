package io.outbox.jdbc.internal.relay;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.outbox.jdbc.internal.delivery.EventSource;
import io.outbox.jdbc.internal.delivery.RoundResult;

/**
 * Decides which round of one subscription is next, and when. It has no clock and no thread: times are nanoseconds since
 * its creation, and are passed in. Not thread-safe.
 */
final class RoundSchedule {

    static final long NEVER = Long.MAX_VALUE;

    /** Events come in bursts, and a plain connection's are announced before they commit, so empty rounds follow a busy one. */
    private static final long[] FOLLOW_UP_DELAYS = {MILLISECONDS.toNanos(3), MILLISECONDS.toNanos(6)};

    /** A round that takes longer no longer keeps other workers from the other lanes. */
    private static final long SLOW_ROUND = MILLISECONDS.toNanos(50);

    /** Rounds that deliver no held event take at most a tenth of one worker's time, however many keys are blocked. */
    private static final int EMPTY_RETRY_DELAY_FACTOR = 9;

    private static final long MAX_EMPTY_RETRY_DELAY = SECONDS.toNanos(1);

    /** The head start that a held round needs to claim lanes which queue rounds keep locked. */
    private static final long HELD_HEAD_START = MILLISECONDS.toNanos(5);

    private final int maxQueueRounds;
    private final AdaptiveLinger linger = new AdaptiveLinger();

    private long queueDue = NEVER;
    private long queueNotBefore;
    private long lastQueueStart;
    private int queueRoundCount;
    private boolean hasBacklog;
    private int followUpCount = Integer.MAX_VALUE;

    private long heldDue = NEVER;
    private long heldNotBefore;
    private long heldStart;
    private boolean heldIsRunning;
    private boolean heldWasLockedOut;

    private long suspendedUntil;

    RoundSchedule(int maxQueueRounds) {
        this.maxQueueRounds = maxQueueRounds;
    }

    void onCommit(long now) {
        queueDue = Math.min(queueDue, now);
        followUpCount = 0;
    }

    void onPoll(long now, boolean hasQueued, boolean hasDueHeld) {
        if (hasQueued) {
            queueDue = Math.min(queueDue, now);
            hasBacklog |= queueRoundCount > 0 && now - lastQueueStart > SLOW_ROUND;
        }
        if (hasDueHeld) {
            heldDue = Math.min(heldDue, now);
        }
    }

    /** Starts no round before {@code time}. */
    void suspendUntil(long time) {
        suspendedUntil = Math.max(suspendedUntil, time);
        hasBacklog = false;
    }

    long getSuspendedUntil() {
        return suspendedUntil;
    }

    boolean isRoundRunning() {
        return queueRoundCount > 0 || heldIsRunning;
    }

    /** Returns when a round for {@code source} may start, or {@link #NEVER} if that depends on a later call. */
    long getStartTime(EventSource source, boolean singleThreaded) {
        boolean mayStart = source == EventSource.HELD
                ? !heldIsRunning
                : queueRoundCount == 0 || (hasBacklog && !singleThreaded && queueRoundCount < maxQueueRounds);
        long time = source == EventSource.HELD ? Math.max(heldDue, heldNotBefore) : Math.max(queueDue, queueNotBefore);
        return mayStart ? Math.max(time, suspendedUntil) : NEVER;
    }

    void onRoundStart(EventSource source, long now) {
        if (source == EventSource.HELD) {
            heldIsRunning = true;
            heldDue = NEVER;
            heldStart = now;
        } else {
            queueRoundCount++;
            queueDue = hasBacklog ? now : NEVER;
            lastQueueStart = now;
        }
    }

    void onHeldRoundEnd(long now, RoundResult result) {
        heldIsRunning = false;
        heldWasLockedOut =
                !result.hasMore() && result.outage() == null && queueRoundCount > 0 && result.movedCount() == 0;
        if (result.hasMore()) {
            heldDue = now;
        }
        if (result.deliveredCount() == 0) {
            heldNotBefore = now + Math.min(MAX_EMPTY_RETRY_DELAY, (now - heldStart) * EMPTY_RETRY_DELAY_FACTOR);
        }
    }

    /** Returns whether the subscription has just become idle, so that the poller must find its next events. */
    boolean onQueueRoundEnd(long now, RoundResult result, long commitCount) {
        queueRoundCount--;
        hasBacklog = result.hasBacklog();
        queueNotBefore = result.hasMore() ? 0 : now + linger.computeLingerNanos(now, commitCount);
        if (heldWasLockedOut) {
            heldWasLockedOut = false;
            heldDue = now;
            heldNotBefore = 0;
            queueNotBefore = Math.max(queueNotBefore, now + HELD_HEAD_START);
        }
        if (result.movedCount() > 0) {
            followUpCount = 0;
        }
        if (result.hasMore() || result.hasBacklog() || result.outage() != null) {
            queueDue = Math.min(queueDue, now);
        } else if (followUpCount < FOLLOW_UP_DELAYS.length) {
            queueDue = Math.min(queueDue, queueNotBefore + FOLLOW_UP_DELAYS[followUpCount++]);
        } else if (followUpCount == FOLLOW_UP_DELAYS.length) {
            followUpCount++;
            return true;
        }
        return false;
    }
}
