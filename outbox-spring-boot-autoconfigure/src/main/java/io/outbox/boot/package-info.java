/** Wires the outbox into a Spring Boot application. */
@NullMarked
package io.outbox.boot;

import org.jspecify.annotations.NullMarked;
