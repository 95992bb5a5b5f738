/** The options of the change event format. */
@NullMarked
package io.outbox.capture.change;

import org.jspecify.annotations.NullMarked;
