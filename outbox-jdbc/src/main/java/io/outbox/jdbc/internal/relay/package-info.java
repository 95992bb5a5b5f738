/** When rounds run: worker pools, polling, back-off and periodic tasks. */
@NullMarked
package io.outbox.jdbc.internal.relay;

import org.jspecify.annotations.NullMarked;
