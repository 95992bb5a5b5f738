/** Times the commands and the dashboard of {@code outbox-server.jar} in separate processes. */
@NullMarked
package io.outbox.benchmarks.server;

import org.jspecify.annotations.NullMarked;
