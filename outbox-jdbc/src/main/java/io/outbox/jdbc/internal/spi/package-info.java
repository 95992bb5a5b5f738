/** Implements the interfaces that capture and the test kit use. */
@NullMarked
package io.outbox.jdbc.internal.spi;

import org.jspecify.annotations.NullMarked;
