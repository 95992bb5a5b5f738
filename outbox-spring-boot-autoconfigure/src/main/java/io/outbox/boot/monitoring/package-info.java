/** Wires metrics, traces, health and the Actuator endpoint to every outbox that is a bean. */
@NullMarked
package io.outbox.boot.monitoring;

import org.jspecify.annotations.NullMarked;
