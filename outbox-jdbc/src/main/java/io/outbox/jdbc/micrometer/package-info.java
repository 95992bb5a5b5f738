/** Metrics and traces through Micrometer. Spring Boot binds both to every outbox that is a bean. */
@NullMarked
package io.outbox.jdbc.micrometer;

import org.jspecify.annotations.NullMarked;
