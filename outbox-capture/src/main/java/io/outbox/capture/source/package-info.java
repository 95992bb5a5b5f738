/** The status of a capture source. */
@NullMarked
package io.outbox.capture.source;

import org.jspecify.annotations.NullMarked;
