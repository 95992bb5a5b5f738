/** The Kafka sink: partition assignment, sending, and error classification. */
@NullMarked
package io.outbox.kafka;

import org.jspecify.annotations.NullMarked;
