package io.outbox.jdbc;

import io.outbox.testservers.Database;
import java.util.UUID;
import java.util.stream.Stream;

/** A database user that starts with no privileges. */
final class DatabaseUser implements AutoCloseable {

    private final Database owner;
    private final String name = "app_" + UUID.randomUUID().toString().substring(24);

    DatabaseUser(Database owner) {
        this.owner = owner;
        owner.execute(
                "CREATE USER " + name + TestSqlDialect.selectByDatabase(" PASSWORD 'app'", " IDENTIFIED BY 'app'"));
    }

    Database getDatabase() {
        return new Database(owner.url(), name, "app");
    }

    void grantPrivileges(String... privileges) {
        Stream.of(privileges).forEach(privilege -> owner.execute("GRANT " + privilege + " TO " + name));
    }

    @Override
    public void close() {
        owner.execute(TestSqlDialect.selectByDatabase("DROP OWNED BY " + name + "; ", "") + "DROP USER " + name);
    }
}
