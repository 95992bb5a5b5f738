/** Table metadata, read from a database's catalog. */
@NullMarked
package io.outbox.capture.internal.catalog;

import org.jspecify.annotations.NullMarked;
