package io.outbox.capture.router;

import org.jspecify.annotations.Nullable;
import org.springframework.core.io.Resource;

/**
 * The Debezium connector that the router replaces.
 *
 * @param connector its JSON or properties file, unmodified
 * @param worker the Connect worker's file; required unless {@code connector} names the key and value converters
 */
public record RouterSettings(Resource connector, @Nullable Resource worker) {}
