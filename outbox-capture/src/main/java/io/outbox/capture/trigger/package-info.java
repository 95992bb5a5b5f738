/** The settings of capture by triggers. */
@NullMarked
package io.outbox.capture.trigger;

import org.jspecify.annotations.NullMarked;
