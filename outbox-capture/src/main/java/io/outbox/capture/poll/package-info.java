/** The settings of capture by polling. */
@NullMarked
package io.outbox.capture.poll;

import org.jspecify.annotations.NullMarked;
