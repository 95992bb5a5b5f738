package io.outbox.jdbc.internal.relay;

import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Limits the connections that the relay holds at once. With listeners, the last one is reserved for a quota that holds
 * none, so that slow listeners never starve the broker or the poller, nor a slow broker the listeners.
 */
final class ConnectionLimiter {

    private final ReentrantLock lock = new ReentrantLock(true);
    private final Condition released = lock.newCondition();
    private volatile int limit;
    private volatile int reserved;
    private int inUse;

    ConnectionLimiter(int limit) {
        this.limit = limit;
    }

    /** Raises the limit to at least {@code workerCount}, plus the reserved connection. */
    synchronized void reserveForListeners(int workerCount) {
        if (reserved == 0) {
            limit = Math.max(limit, workerCount) + 1;
            reserved = 1;
        }
    }

    boolean hasListeners() {
        return reserved > 0;
    }

    Quota createQuota() {
        return new Quota();
    }

    /** The connections of one kind of work, for any number of threads. */
    final class Quota {
        private int heldCount;

        void acquire() throws InterruptedException {
            lock.lockInterruptibly();
            try {
                while (inUse >= limit - (heldCount > 0 ? reserved : 0)) {
                    released.await();
                }
                inUse++;
                heldCount++;
            } finally {
                lock.unlock();
            }
        }

        void release() {
            lock.lock();
            try {
                inUse--;
                heldCount--;
                released.signalAll();
            } finally {
                lock.unlock();
            }
        }

        <T> T withConnection(Supplier<T> work) throws InterruptedException {
            acquire();
            try {
                return work.get();
            } finally {
                release();
            }
        }
    }
}
