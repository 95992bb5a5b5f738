/** The lifecycle and stored state that all capture sources share. */
@NullMarked
package io.outbox.capture.internal.source;

import org.jspecify.annotations.NullMarked;
