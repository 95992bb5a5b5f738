/** Builds an outbox on a data source, with or without Spring Boot. */
@NullMarked
package io.outbox.jdbc;

import org.jspecify.annotations.NullMarked;
