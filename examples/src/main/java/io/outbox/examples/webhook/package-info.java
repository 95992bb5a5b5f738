/** A custom sink that replaces Kafka. */
@NullMarked
package io.outbox.examples.webhook;

import org.jspecify.annotations.NullMarked;
