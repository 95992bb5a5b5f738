/** The settings of the router, which replaces a Debezium outbox connector. */
@NullMarked
package io.outbox.capture.router;

import org.jspecify.annotations.NullMarked;
