package io.outbox.capture.poll;

/** How polling detects changes. */
public enum PollMethod {
    /** New rows, by a column that increases with each. */
    ID,
    /** New and updated rows, by a column with the time of the last change. */
    TIMESTAMP,
    /** The same, by a number that increases with each change. */
    VERSION,
    /** Rows that a column marks as pending. Polling then marks them as done. */
    FLAG,
    /** New, updated and deleted rows, by a full scan. */
    HASH
}
