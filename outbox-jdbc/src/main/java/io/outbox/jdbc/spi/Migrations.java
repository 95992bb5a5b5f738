package io.outbox.jdbc.spi;

import java.util.List;
import java.util.function.IntSupplier;

/**
 * A sequence of SQL scripts with its own version, in the outbox's schema.
 *
 * @param historyTable the table in which Flyway records them
 * @param location their directory on the class path, with a trailing slash
 * @param scripts their file names; each raises the version by one
 * @param installedVersion queries the version in the current transaction; 0 if no script has run
 */
public record Migrations(String historyTable, String location, List<String> scripts, IntSupplier installedVersion) {}
