package io.outbox.jdbc.internal.store.factory;

import io.outbox.jdbc.internal.store.OutboxStore;
import io.outbox.jdbc.internal.store.h2.H2Dialect;
import io.outbox.jdbc.internal.store.mysql.MySqlDialect;
import io.outbox.jdbc.internal.store.postgresql.PostgreSqlDialect;
import io.outbox.jdbc.spi.DatabaseType;
import io.outbox.jdbc.spi.TransactionRunner;

/** The only place that selects a store by the type of the database. */
public final class StoreFactory {

    private StoreFactory() {}

    /** Connects, to detect the database. */
    public static OutboxStore createStore(TransactionRunner transactions, String schemaName) {
        DatabaseType type = DatabaseType.detect(transactions);
        return switch (type) {
            case POSTGRESQL -> PostgreSqlDialect.createStore(transactions, schemaName);
            case MYSQL, MARIADB -> MySqlDialect.createStore(type, transactions, schemaName);
            case H2 -> H2Dialect.createStore(transactions, schemaName);
        };
    }
}
