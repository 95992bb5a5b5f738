/** Runs the examples on embedded servers, and checks what arrives. An application needs none of this. */
@NullMarked
package io.outbox.examples.demo;

import org.jspecify.annotations.NullMarked;
