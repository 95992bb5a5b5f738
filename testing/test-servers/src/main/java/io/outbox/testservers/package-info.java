/** Real servers that listen on 127.0.0.1 only, and delete their data when they are closed or the JVM exits. */
@NullMarked
package io.outbox.testservers;

import org.jspecify.annotations.NullMarked;
