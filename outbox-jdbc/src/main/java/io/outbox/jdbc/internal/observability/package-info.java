/** What an outbox tells of itself, in no monitoring library's terms. */
@NullMarked
package io.outbox.jdbc.internal.observability;

import org.jspecify.annotations.NullMarked;
