/** The statements that are specific to MySQL and MariaDB. */
@NullMarked
package io.outbox.jdbc.internal.store.mysql;

import org.jspecify.annotations.NullMarked;
