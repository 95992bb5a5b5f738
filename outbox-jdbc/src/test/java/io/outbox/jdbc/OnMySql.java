package io.outbox.jdbc;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIf;

/** Runs the test only on MySQL and MariaDB. */
@Retention(RetentionPolicy.RUNTIME)
@EnabledIf("io.outbox.testservers.TestDatabases#isMySqlOrMariaDb")
public @interface OnMySql {}
