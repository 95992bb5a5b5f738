package io.outbox.jdbc;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.DisabledIf;

/** Skips the test on H2, which has no server to crash or disconnect, no idle timeout and no SQL routine. */
@Retention(RetentionPolicy.RUNTIME)
@DisabledIf("io.outbox.testservers.TestDatabases#isH2")
public @interface OnServer {}
