/** A Kafka consumer that uses the inbox to charge each order once. */
@NullMarked
package io.outbox.examples.billing;

import org.jspecify.annotations.NullMarked;
