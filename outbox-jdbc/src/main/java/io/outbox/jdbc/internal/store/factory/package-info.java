/** Creates the store for a connection's database. */
@NullMarked
package io.outbox.jdbc.internal.store.factory;

import org.jspecify.annotations.NullMarked;
