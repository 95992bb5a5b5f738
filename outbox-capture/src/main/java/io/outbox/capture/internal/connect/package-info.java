/** Kafka Connect's configuration files, converters and schemas, as Debezium uses them. */
@NullMarked
package io.outbox.capture.internal.connect;

import org.jspecify.annotations.NullMarked;
