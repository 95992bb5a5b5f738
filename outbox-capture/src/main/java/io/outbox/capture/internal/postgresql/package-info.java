/** Capture's SQL for PostgreSQL. */
@NullMarked
package io.outbox.capture.internal.postgresql;

import org.jspecify.annotations.NullMarked;
