package io.outbox.jdbc.internal.store;

import io.outbox.OutboxException;

/** Checks a statement's row count where it is known. A mismatch means that a lock did not hold. */
public final class RowCounts {

    private RowCounts() {}

    public static void verify(String operation, long expected, long actual) {
        if (actual != expected) {
            throw new OutboxException(
                    "Unexpected row count in " + operation + ": expected=" + expected + ", actual=" + actual
                            + ". The transaction is rolled back. Possible cause: a manual change to the outbox's tables.");
        }
    }
}
