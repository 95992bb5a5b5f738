/** The statements that are specific to H2. */
@NullMarked
package io.outbox.jdbc.internal.store.h2;

import org.jspecify.annotations.NullMarked;
