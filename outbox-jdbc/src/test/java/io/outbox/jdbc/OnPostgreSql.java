package io.outbox.jdbc;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIf;

/** Runs the test only on PostgreSQL. */
@Retention(RetentionPolicy.RUNTIME)
@EnabledIf("io.outbox.testservers.TestDatabases#isPostgreSql")
public @interface OnPostgreSql {}
