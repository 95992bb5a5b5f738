/** The runnable jar's entry point. */
@NullMarked
package io.outbox.server;

import org.jspecify.annotations.NullMarked;
