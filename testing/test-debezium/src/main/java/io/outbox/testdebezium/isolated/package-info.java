/** The classes that are loaded from Debezium's class path. */
@NullMarked
package io.outbox.testdebezium.isolated;

import org.jspecify.annotations.NullMarked;
