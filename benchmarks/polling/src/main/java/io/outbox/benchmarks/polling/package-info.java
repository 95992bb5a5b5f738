/** Times table polling and the event router. */
@NullMarked
package io.outbox.benchmarks.polling;

import org.jspecify.annotations.NullMarked;
