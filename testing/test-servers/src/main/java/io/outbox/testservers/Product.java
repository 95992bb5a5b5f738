package io.outbox.testservers;

import java.util.Map;

/** The databases that tests can run on. */
public enum Product {
    POSTGRESQL,
    MYSQL,
    MARIADB,
    H2;

    /** A durable server with the product's defaults. PostgreSQL is embedded; the others must be installed. */
    public DatabaseServer start() {
        return start(Map.of());
    }

    /** The settings are named as in the product's configuration file. */
    public DatabaseServer start(Map<String, String> settings) {
        return switch (this) {
            case POSTGRESQL -> PostgresServer.start(settings);
            case MYSQL, MARIADB -> MySqlServer.start(this, settings);
            case H2 ->
                throw new UnsupportedOperationException("H2 runs in the test's JVM, and has no server to start.");
        };
    }
}
