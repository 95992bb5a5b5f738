/** The statements that are specific to PostgreSQL, and its hot paths. */
@NullMarked
package io.outbox.jdbc.internal.store.postgresql;

import org.jspecify.annotations.NullMarked;
