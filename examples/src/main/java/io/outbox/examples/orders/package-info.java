/** Captures a table's changes to Kafka with configuration only, and derives counts from the topic. */
@NullMarked
package io.outbox.examples.orders;

import org.jspecify.annotations.NullMarked;
