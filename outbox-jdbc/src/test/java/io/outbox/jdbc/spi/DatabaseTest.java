package io.outbox.jdbc.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.testservers.TestDatabases;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DatabaseTest {

    @Test
    void isRecognisedFromTheConnection() {
        assertThat(DatabaseType.detect(new TransactionRunner(
                                TestDatabases.newDatabase().dataSource()))
                        .name())
                .isEqualTo(TestDatabases.product().name());
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            PostgreSQL, 15.18 (Debian 15.18-0+deb12u1),      POSTGRESQL
            PostgreSQL, 19beta1,                             POSTGRESQL
            MySQL,      8.0.36-0ubuntu0.22.04.1,             MYSQL
            MySQL,      9.6.0,                               MYSQL
            MySQL,      5.5.5-10.11.19-MariaDB-0+deb12u1,    MARIADB
            MariaDB,    11.8.2-MariaDB-log,                  MARIADB
            """)
    void isRecognisedHoweverItsDriverNamesIt(String product, String version, DatabaseType expected) {
        assertThat(DatabaseType.detect(product, version)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(textBlock = """
            PostgreSQL,           14.9
            MySQL,                5.7.44-log
            MySQL,                8.0.11-TiDB-v8.5.0
            MariaDB,              10.6.21-MariaDB
            Microsoft SQL Server, 16.00.1000
            Oracle,               Oracle Database 23ai
            """)
    void anyOtherIsRefusedWithTheListOfThoseSupported(String product, String version) {
        assertThatThrownBy(() -> DatabaseType.detect(product, version))
                .hasMessageContainingAll(product + " " + version, "PostgreSQL 15, MySQL 8.0.", "MariaDB 10.11");
    }
}
