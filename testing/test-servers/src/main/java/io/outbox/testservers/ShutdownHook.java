package io.outbox.testservers;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Closes the registered resources at JVM shutdown, in reverse order of registration. */
final class ShutdownHook {
    private static final Deque<AutoCloseable> resources = new ConcurrentLinkedDeque<>();

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(ShutdownHook::closeAll, "test-servers-exit"));
    }

    private ShutdownHook() {}

    static void register(AutoCloseable resource) {
        resources.push(resource);
    }

    /** Call this last, so that an exit in the middle of a close waits for it. */
    static void unregister(AutoCloseable resource) {
        resources.remove(resource);
    }

    private static void closeAll() {
        for (AutoCloseable resource = resources.poll(); resource != null; resource = resources.poll()) {
            try {
                resource.close();
            } catch (Exception e) {
                // The logging system may have shut down already.
                System.err.println("Could not close " + resource + ": " + e);
            }
        }
    }
}
