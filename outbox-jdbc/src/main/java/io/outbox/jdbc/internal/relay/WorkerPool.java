package io.outbox.jdbc.internal.relay;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A bounded set of threads that run the rounds of any number of subscriptions, in the order in which they are due. */
final class WorkerPool {

    private final int size;
    private final ConnectionLimiter.Quota connections;
    private final ScheduledThreadPoolExecutor executor;
    private final AtomicInteger subscriptionCount = new AtomicInteger();
    private final AtomicInteger busyCount = new AtomicInteger();
    private final Set<Thread> threads = ConcurrentHashMap.newKeySet();

    WorkerPool(String name, int size, ConnectionLimiter.Quota connections) {
        this.size = size;
        this.connections = connections;
        ClassLoader classLoader = Thread.currentThread().getContextClassLoader();
        // A worker is often started by a committing thread, whose thread-locals and class loader are not the relay's.
        ThreadFactory factory = Thread.ofPlatform()
                .name("outbox-" + name + "-", 1)
                .daemon()
                .inheritInheritableThreadLocals(false)
                .factory();
        executor = new ScheduledThreadPoolExecutor(size, task -> {
            Thread thread = factory.newThread(task);
            thread.setContextClassLoader(classLoader);
            threads.removeIf(other -> other.getState() == Thread.State.TERMINATED);
            threads.add(thread);
            return thread;
        });
        executor.setMaximumPoolSize(size);
        executor.setKeepAliveTime(5, TimeUnit.SECONDS);
        executor.allowCoreThreadTimeOut(true);
        executor.setRemoveOnCancelPolicy(true);
        executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
        executor.setRejectedExecutionHandler(new ThreadPoolExecutor.DiscardPolicy());
    }

    void addSubscription() {
        subscriptionCount.incrementAndGet();
    }

    Future<?> schedule(Runnable task, long delayNanos) {
        return executor.schedule(task, delayNanos, TimeUnit.NANOSECONDS);
    }

    /** A subscription that has a worker never gets the last one, so a slow one cannot starve the others. */
    boolean hasSpareWorker() {
        return busyCount.get() < (subscriptionCount.get() > 1 ? size - 1 : size);
    }

    /** Marks the calling worker as busy. */
    Assignment assignWorker() {
        busyCount.incrementAndGet();
        return new Assignment();
    }

    private synchronized void resize(int delta) {
        int threadCount = executor.getCorePoolSize() + delta;
        executor.setMaximumPoolSize(Math.max(threadCount, executor.getCorePoolSize()));
        executor.setCorePoolSize(threadCount);
        executor.setMaximumPoolSize(threadCount);
    }

    /** Starts no more tasks, and returns the threads to wait for. */
    Set<Thread> shutDown() {
        executor.shutdown();
        return threads;
    }

    /** One worker's task, with the connection that it may hold. */
    final class Assignment {
        private boolean hasConnection;
        private boolean released;

        void acquireConnection() throws InterruptedException {
            connections.acquire();
            synchronized (this) {
                hasConnection = true;
            }
        }

        /** Replaces the worker while its task hangs. Returns {@code false} if the task has finished meanwhile. */
        synchronized boolean abandon() {
            if (released) {
                return false;
            }
            release();
            resize(1);
            return true;
        }

        /** Returns {@code false} if the task was abandoned. */
        synchronized boolean finish() {
            if (released) {
                resize(-1);
                return false;
            }
            release();
            return true;
        }

        private void release() {
            released = true;
            busyCount.decrementAndGet();
            if (hasConnection) {
                connections.release();
            }
        }
    }
}
