/** Looks at an outbox for the server's commands and page. It is not for applications, and can change in any release. */
@NullMarked
package io.outbox.jdbc.spi;

import org.jspecify.annotations.NullMarked;
