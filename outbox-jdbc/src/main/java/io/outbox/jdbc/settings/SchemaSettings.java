package io.outbox.jdbc.settings;

import java.util.regex.Pattern;

/**
 * Schema settings.
 *
 * @param name the schema that contains the outbox's tables
 * @param migrate whether start-up creates and upgrades the tables, which requires DDL privileges
 */
public record SchemaSettings(String name, boolean migrate) {

    private static final Pattern VALID_NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_-]{0,62}");

    /** Not {@code outbox}: PostgreSQL would make that the default schema of a role with the same name. */
    public static final String DEFAULT_NAME = "io_outbox";

    public static final boolean DEFAULT_MIGRATE = true;
    public static final SchemaSettings DEFAULTS = new SchemaSettings(DEFAULT_NAME, DEFAULT_MIGRATE);

    public SchemaSettings {
        if (!VALID_NAME.matcher(name).matches()) {
            throw new IllegalArgumentException("outbox.schema.name is \"" + name
                    + "\", but must be 1 to 63 letters, digits, '_' or '-', and start with a letter or '_'."
                    + " Use the name as stored in the catalogue, without quotes.");
        }
    }

    public SchemaSettings withName(String name) {
        return new SchemaSettings(name, migrate);
    }

    public SchemaSettings withMigrate(boolean migrate) {
        return new SchemaSettings(name, migrate);
    }
}
