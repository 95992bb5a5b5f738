/** Runs Debezium beside the code under test. Only JDK types and {@link Engine}'s cross between the two class paths. */
@NullMarked
package io.outbox.testdebezium;

import org.jspecify.annotations.NullMarked;
