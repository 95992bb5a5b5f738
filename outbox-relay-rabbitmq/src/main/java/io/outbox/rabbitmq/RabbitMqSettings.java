package io.outbox.rabbitmq;

import io.outbox.sink.SizeLimit;

/**
 * Settings of a {@link RabbitMqSink}.
 *
 * @param exchange the exchange to publish to; if empty, the default exchange, which routes to the queue named as the
 *     topic
 * @param contentType the content type of events without a {@code content-type} header; empty omits it
 * @param maxMessageBytes the largest event that {@code publish} accepts; at most the broker's {@code max_message_size}
 */
public record RabbitMqSettings(String exchange, String contentType, long maxMessageBytes) {

    public static final String DEFAULT_CONTENT_TYPE = "application/json";

    /** The default {@code max_message_size} of RabbitMQ 4. */
    public static final int DEFAULT_MAX_MESSAGE_MEGABYTES = 16;

    public static final RabbitMqSettings DEFAULTS =
            new RabbitMqSettings("", DEFAULT_CONTENT_TYPE, DEFAULT_MAX_MESSAGE_MEGABYTES << 20);

    public RabbitMqSettings {
        MessageMapper.checkShortString("outbox.rabbitmq.exchange", exchange);
        MessageMapper.checkShortString("outbox.rabbitmq.content-type", contentType);
        if (maxMessageBytes <= SizeLimit.EVENT_OVERHEAD || maxMessageBytes > SizeLimit.LARGEST.bytes()) {
            throw new IllegalArgumentException("outbox.rabbitmq.max-message-size is " + maxMessageBytes
                    + " bytes, but must be between " + (SizeLimit.EVENT_OVERHEAD + 1) + " and "
                    + SizeLimit.LARGEST.bytes() + ".");
        }
    }

    public RabbitMqSettings withExchange(String exchange) {
        return new RabbitMqSettings(exchange, contentType, maxMessageBytes);
    }
}
