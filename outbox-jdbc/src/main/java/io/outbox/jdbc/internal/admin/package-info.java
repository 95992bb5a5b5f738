/** Administration. Internal. */
@NullMarked
package io.outbox.jdbc.internal.admin;

import org.jspecify.annotations.NullMarked;
