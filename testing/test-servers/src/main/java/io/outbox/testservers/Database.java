package io.outbox.testservers;

import java.sql.Connection;
import java.sql.Statement;
import java.util.UUID;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The JDBC URL and credentials of one database. */
public record Database(String url, String user, String password) {

    /** Unpooled: every connection is a new one. */
    public DataSource dataSource() {
        return new DriverManagerDataSource(url, user, password);
    }

    /** The database's name on its server. */
    public String name() {
        return url.replaceFirst(".*?//[^/]*/([^?]*).*", "$1");
    }

    /** The same database with one more setting for the driver, such as {@code useAffectedRows=true}. */
    public Database with(String parameter) {
        return new Database(url + (url.contains("?") ? "&" : "?") + parameter, user, password);
    }

    /** The same database, reached through a proxy in front of its server. */
    public Database through(TcpProxy proxy) {
        return withPort(proxy.port());
    }

    Database withPort(int port) {
        return new Database(url.replaceFirst("//[^/]+/", "//" + Loopback.HOST + ":" + port + "/"), user, password);
    }

    /** Creates an empty database on the same server, and returns its name. */
    String createDatabase() {
        String name = "test_" + UUID.randomUUID().toString().replace("-", "");
        execute("CREATE DATABASE " + name);
        return name;
    }

    Database withName(String name) {
        return new Database(url.replaceFirst("(//[^/]*/)[^?]*", "$1" + name), user, password);
    }

    public void execute(String sql) {
        Unchecked.run(() -> {
            try (Connection connection = dataSource().getConnection();
                    Statement statement = connection.createStatement()) {
                statement.execute(sql);
            }
        });
    }
}
