/** The store interfaces, and the SQL that the databases share. */
@NullMarked
package io.outbox.jdbc.internal.store;

import org.jspecify.annotations.NullMarked;
