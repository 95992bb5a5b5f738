/** The command line. */
@NullMarked
package io.outbox.server.command;

import org.jspecify.annotations.NullMarked;
