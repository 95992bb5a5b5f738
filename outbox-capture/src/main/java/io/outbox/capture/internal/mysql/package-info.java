/** Capture's SQL for MySQL and MariaDB. */
@NullMarked
package io.outbox.capture.internal.mysql;

import org.jspecify.annotations.NullMarked;
