/** Loads the settings with Spring Boot, and creates the application context for a command. */
@NullMarked
package io.outbox.server.bootstrap;

import org.jspecify.annotations.NullMarked;
