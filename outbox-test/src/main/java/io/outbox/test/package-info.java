/** For the tests of applications: {@link io.outbox.test.AutoConfigureOutbox} and {@link io.outbox.test.OutboxTester}. */
@NullMarked
package io.outbox.test;

import org.jspecify.annotations.NullMarked;
