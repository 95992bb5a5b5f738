/** The application API: publishing, listeners, the inbox and administration. */
@NullMarked
package io.outbox;

import org.jspecify.annotations.NullMarked;
