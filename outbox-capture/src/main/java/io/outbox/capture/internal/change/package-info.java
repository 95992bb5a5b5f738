/** Row changes, and their serialization as Debezium change events. */
@NullMarked
package io.outbox.capture.internal.change;

import org.jspecify.annotations.NullMarked;
