/** Reports shared by the commands and the dashboard. Record components are the JSON field names. */
@NullMarked
package io.outbox.server.report;

import org.jspecify.annotations.NullMarked;
