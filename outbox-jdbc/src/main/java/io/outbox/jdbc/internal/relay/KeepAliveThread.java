package io.outbox.jdbc.internal.relay;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * One non-daemon thread for all running relays. With virtual threads on, nothing else may keep a process alive that only
 * relays. Workers are daemons, so that a call which never returns cannot keep the process from exiting.
 */
final class KeepAliveThread {

    private static int relayCount;
    private static @Nullable Thread thread;

    private KeepAliveThread() {}

    static synchronized void acquire() {
        if (relayCount++ == 0) {
            thread = Thread.ofPlatform().name("outbox-keep-alive").daemon(false).start(() -> {
                while (!Thread.interrupted()) {
                    LockSupport.park();
                }
            });
        }
    }

    static synchronized void release() {
        if (--relayCount == 0 && thread != null) {
            thread.interrupt();
            try {
                thread.join();
            } catch (InterruptedException _) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
