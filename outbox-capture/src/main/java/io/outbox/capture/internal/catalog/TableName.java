package io.outbox.capture.internal.catalog;

import java.util.regex.Pattern;

/** A table name as spelled in the catalog. On MySQL and MariaDB, the schema is the database. */
public record TableName(String schema, String name) {
    private static final Pattern ILLEGAL_TOPIC_CHARACTER = Pattern.compile("[^a-zA-Z0-9._-]");

    /** Replaces each character that is illegal in a topic name with "_", as Debezium does. */
    public String toTopicName() {
        return ILLEGAL_TOPIC_CHARACTER.matcher(toString()).replaceAll("_");
    }

    @Override
    public String toString() {
        return schema + "." + name;
    }
}
