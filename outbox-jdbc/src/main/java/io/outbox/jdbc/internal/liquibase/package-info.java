/** The custom change behind {@code io/outbox/jdbc/liquibase.xml}. */
@NullMarked
package io.outbox.jdbc.internal.liquibase;

import org.jspecify.annotations.NullMarked;
