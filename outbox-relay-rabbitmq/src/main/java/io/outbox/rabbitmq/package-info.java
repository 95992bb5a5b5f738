/** The RabbitMQ sink: publishing with confirms, and error classification. */
@NullMarked
package io.outbox.rabbitmq;

import org.jspecify.annotations.NullMarked;
