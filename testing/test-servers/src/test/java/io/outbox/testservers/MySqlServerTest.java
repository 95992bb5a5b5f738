package io.outbox.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledIf;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;

@DisabledIf("io.outbox.testservers.TestDatabases#isPostgreSql")
class MySqlServerTest {
    @Test
    void runsSelectedProductOnLoopbackAndKeepsCommitsAfterCrash() {
        Product product = TestDatabases.product();
        try (var server = product.start()) {
            var sql = new JdbcTemplate(server.newDatabase().dataSource());
            assertThat(sql.queryForObject("SELECT version() LIKE '%MariaDB%'", Boolean.class))
                    .isEqualTo(product == Product.MARIADB);
            assertThat(sql.queryForObject("SELECT @@bind_address", String.class))
                    .isEqualTo("127.0.0.1");
            sql.execute("CREATE TABLE kept AS SELECT 1 AS n");

            server.crash();
            assertThatThrownBy(() -> sql.execute("SELECT 1")).isInstanceOf(DataAccessException.class);
            server.restart();
            assertThat(sql.queryForObject("SELECT n FROM kept", Integer.class)).isEqualTo(1);
        }
    }
}
