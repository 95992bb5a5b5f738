/** The dashboard that {@code run} serves, with its JSON, metrics and health. */
@NullMarked
package io.outbox.server.dashboard;

import org.jspecify.annotations.NullMarked;
