package io.outbox.testservers;

import java.util.concurrent.Callable;

/** Wraps checked exceptions, so that tests can call the servers from lambdas and field initialisers. */
final class Unchecked {
    private Unchecked() {}

    interface Action {
        void run() throws Exception;
    }

    static void run(Action action) {
        get(() -> {
            action.run();
            return true;
        });
    }

    static <T> T get(Callable<T> action) {
        try {
            return action.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
