package io.outbox.jdbc.internal.admin;

import static java.util.Objects.requireNonNull;

import io.outbox.jdbc.internal.store.JdbcSchemaStore;
import io.outbox.jdbc.internal.store.OutboxStore;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Compares the catalog with the tables and publishing routines that the scripts create. Each method describes the
 * differences with their fixes, and needs a transaction.
 */
final class SchemaVerifier {

    private static final Pattern TABLE = Pattern.compile(
            "CREATE TABLE (?:IF NOT EXISTS )?(?:\\S+\\.)?(outbox_\\w+) \\((.*?);$", Pattern.DOTALL | Pattern.MULTILINE);

    /** The scripts indent each column by four spaces, and write keywords in upper case. */
    private static final Pattern COLUMN = Pattern.compile("^ {4}`?([a-z_]+)`? +[a-z]", Pattern.MULTILINE);

    private static final Pattern ROUTINE =
            Pattern.compile("CREATE (?:FUNCTION|PROCEDURE) (?:\\S+\\.)?(outbox_publish\\w*)");

    private final JdbcSchemaStore store;
    private final Map<String, ExpectedTable> tables = new LinkedHashMap<>();
    private final Map<String, String> scriptsByRoutine = new LinkedHashMap<>();

    SchemaVerifier(OutboxStore outboxStore) {
        store = outboxStore.schema();
        outboxStore.databaseType().readScripts("io_outbox", 0).forEach((path, script) -> {
            TABLE.matcher(script)
                    .results()
                    .forEach(table -> tables.put(
                            table.group(1),
                            new ExpectedTable(
                                    path,
                                    COLUMN.matcher(table.group(2))
                                            .results()
                                            .map(column -> column.group(1))
                                            .toList())));
            ROUTINE.matcher(script).results().forEach(routine -> scriptsByRoutine.put(routine.group(1), path));
        });
    }

    /** Finds tables of the application that have one of our names, and, if the schema is migrated, missing tables. */
    List<String> findTableProblems(boolean isMigrated) {
        Map<String, Set<String>> actualTables = store.readColumnsByTable();
        List<String> problems = new ArrayList<>();
        tables.forEach((name, expected) -> {
            Set<String> columns = actualTables.get(name);
            if (columns != null && !columns.containsAll(expected.columns())) {
                problems.add("The table " + store.getName() + "." + name
                        + " was not created by Outbox: it lacks the columns "
                        + expected.columns().stream()
                                .filter(column -> !columns.contains(column))
                                .toList()
                        + ". Set outbox.schema.name to a separate schema for the outbox, or rename that table.");
            } else if (columns == null && isMigrated && store.isTableMissing(name)) {
                problems.add(describeMissingObject("table " + name, expected.scriptPath()));
            }
        });
        return problems;
    }

    List<String> findMissingRoutines() {
        return store.findMissingRoutines(scriptsByRoutine.keySet()).stream()
                .map(name -> describeMissingObject("routine " + name, requireNonNull(scriptsByRoutine.get(name))))
                .toList();
    }

    private String describeMissingObject(String object, String scriptPath) {
        return "The schema " + store.getName() + " lacks the " + object
                + ". Restore it from a complete backup (mysqldump needs" + " --routines), or run its statements in "
                + scriptPath + " from the outbox-jdbc jar.";
    }

    private record ExpectedTable(String scriptPath, List<String> columns) {}
}
