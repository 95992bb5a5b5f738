package io.outbox.capture.internal.mysql;

import io.outbox.capture.change.Operation;
import io.outbox.capture.internal.catalog.TableName;
import io.outbox.capture.internal.trigger.TriggerSpec;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/** Detects why a table could change without its triggers recording the change. */
final class CaptureLimitationDetector {

    private static final String ENGINES = """
            SELECT table_schema, table_name, engine FROM information_schema.tables
            WHERE table_schema = ? AND table_name IN (%s) AND engine <> 'InnoDB'
            """;

    private static final String FOREIGN_KEYS = """
            SELECT constraint_schema, table_name, constraint_name, delete_rule, update_rule
            FROM information_schema.referential_constraints WHERE constraint_schema = ? AND table_name IN (%s)
            """;

    private static final Set<String> NON_CASCADING_RULES = Set.of("RESTRICT", "NO ACTION");

    private final InformationSchemaReader informationSchema;
    private final InnoDbTruncateDetector innoDb;

    CaptureLimitationDetector(JdbcTemplate jdbc, InnoDbTruncateDetector innoDb) {
        informationSchema = new InformationSchemaReader(jdbc);
        this.innoDb = innoDb;
    }

    Map<TableName, List<String>> detectLimitations(Collection<TriggerSpec> specs) {
        Map<TableName, Set<Operation>> operations = new HashMap<>();
        MultiValueMap<TableName, String> limitations = new LinkedMultiValueMap<>();
        boolean truncateUndetectable =
                specs.stream().anyMatch(spec -> spec.operations().contains(Operation.TRUNCATE)) && !innoDb.isVisible();
        for (TriggerSpec spec : specs) {
            operations.put(spec.tableName(), spec.operations());
            if (truncateUndetectable && spec.operations().contains(Operation.TRUNCATE)) {
                limitations.add(
                        spec.tableName(),
                        "detecting TRUNCATE requires the PROCESS privilege (grant it, or remove truncate from outbox.capture.operations)");
            }
        }
        informationSchema.queryTables(
                ENGINES,
                operations.keySet(),
                (table, row) -> limitations.add(table, "its engine " + row.getString(3) + " is not transactional"));
        informationSchema.queryTables(FOREIGN_KEYS, operations.keySet(), (table, row) -> {
            Set<Operation> captured = operations.getOrDefault(table, Set.of());
            String key = "its foreign key " + row.getString(3);
            String onDelete = row.getString(4);
            String onUpdate = row.getString(5);
            if (!NON_CASCADING_RULES.contains(onDelete)
                    && captured.contains(onDelete.equals("CASCADE") ? Operation.DELETE : Operation.UPDATE)) {
                limitations.add(table, key + " has ON DELETE " + onDelete + ", which fires no trigger");
            } else if (!NON_CASCADING_RULES.contains(onUpdate) && captured.contains(Operation.UPDATE)) {
                limitations.add(table, key + " has ON UPDATE " + onUpdate + ", which fires no trigger");
            }
        });
        return limitations;
    }
}
