/** The checks of {@code doctor}. All are read-only. */
@NullMarked
package io.outbox.server.doctor;

import org.jspecify.annotations.NullMarked;
