/** Immutable settings records, validated on construction. Errors use the Spring Boot property names. */
@NullMarked
package io.outbox.jdbc.settings;

import org.jspecify.annotations.NullMarked;
