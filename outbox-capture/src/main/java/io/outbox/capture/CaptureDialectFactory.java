package io.outbox.capture;

import io.outbox.OutboxException;
import io.outbox.capture.internal.catalog.Catalog;
import io.outbox.capture.internal.mysql.MySqlCatalog;
import io.outbox.capture.internal.mysql.MySqlPollDialect;
import io.outbox.capture.internal.mysql.MySqlTriggerDialect;
import io.outbox.capture.internal.poll.SourceDatabase;
import io.outbox.capture.internal.postgresql.PostgreSqlCatalog;
import io.outbox.capture.internal.postgresql.PostgreSqlPollDialect;
import io.outbox.capture.internal.postgresql.PostgreSqlTriggerDialect;
import io.outbox.capture.internal.trigger.TriggerDialect;
import io.outbox.jdbc.spi.CaptureContext;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.TransactionRunner;
import org.springframework.jdbc.core.JdbcTemplate;

/** The only class of capture that branches on the database type. */
final class CaptureDialectFactory {

    private CaptureDialectFactory() {}

    static SourceDatabase detectSourceDatabase(TransactionRunner transactions) {
        return createSourceDatabase(DatabaseType.detect(transactions), transactions.jdbc());
    }

    static SourceDatabase createSourceDatabase(DatabaseType type, JdbcTemplate jdbc) {
        return switch (type) {
            case POSTGRESQL -> new SourceDatabase(jdbc, new PostgreSqlCatalog(jdbc), new PostgreSqlPollDialect(jdbc));
            case MYSQL -> new SourceDatabase(jdbc, new MySqlCatalog(jdbc, "mysql"), new MySqlPollDialect(jdbc));
            case MARIADB -> new SourceDatabase(jdbc, new MySqlCatalog(jdbc, "mariadb"), new MySqlPollDialect(jdbc));
            default ->
                throw new OutboxException(
                        "Capture does not support " + type
                                + ". Use PostgreSQL, MySQL or MariaDB, or remove the settings under outbox.capture and outbox.router.");
        };
    }

    static TriggerDialect createTriggerDialect(CaptureContext context, Catalog catalog) {
        return catalog instanceof MySqlCatalog mySqlCatalog
                ? new MySqlTriggerDialect(context, mySqlCatalog)
                : new PostgreSqlTriggerDialect(context, catalog);
    }
}
