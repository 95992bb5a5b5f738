/** Routes the rows of an application's outbox table as Debezium's event router does. */
@NullMarked
package io.outbox.capture.internal.router;

import org.jspecify.annotations.NullMarked;
