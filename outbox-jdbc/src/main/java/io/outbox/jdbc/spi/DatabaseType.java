package io.outbox.jdbc.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.OutboxException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;

/** The supported databases, and their migration scripts. */
public enum DatabaseType {
    POSTGRESQL("PostgreSQL", "15", "postgresql", 1),
    MYSQL("MySQL", "8.0.19", "mysql", 1),
    MARIADB("MariaDB", "10.11", "mysql", 1),
    H2("H2", "2.2", "h2", 2);

    /** The schema version that this library requires. */
    public static final int SCHEMA_VERSION = 2;

    /** MariaDB prefixes its version with 5.5.5 for old clients. */
    private static final Pattern VERSION = Pattern.compile("(?:5\\.5\\.5-)?(\\d{1,9}(?:\\.\\d{1,9})*)");

    private final String productName;
    private final String minVersion;
    private final String scriptDirectory;
    private final int firstSchemaVersion;

    DatabaseType(String productName, String minVersion, String scriptDirectory, int firstSchemaVersion) {
        this.productName = productName;
        this.minVersion = minVersion;
        this.scriptDirectory = scriptDirectory;
        this.firstSchemaVersion = firstSchemaVersion;
    }

    /** Connects, and reads the product name and version. */
    public static DatabaseType detect(TransactionRunner transactions) {
        return transactions.execute(() -> {
            try {
                DatabaseMetaData server = transactions.connection().getMetaData();
                return detect(server.getDatabaseProductName(), server.getDatabaseProductVersion());
            } catch (SQLException e) {
                throw SqlExceptions.translate("detect the database type", e);
            }
        });
    }

    static DatabaseType detect(String reportedName, String version) {
        // MySQL's driver reports every server as MySQL.
        String name = version.contains(MARIADB.productName) ? MARIADB.productName : reportedName;
        return Stream.of(values())
                .filter(type -> type.productName.equals(name)
                        && Arrays.compare(parseVersion(version), parseVersion(type.minVersion)) >= 0)
                .findFirst()
                .orElseThrow(() -> new OutboxException("The database is " + name + " " + version
                        + ", but Outbox supports these and their later versions: "
                        + Stream.of(values())
                                .map(type -> type.productName + " " + type.minVersion)
                                .collect(Collectors.joining(", "))
                        + "."));
    }

    /** Returns the text of each migration after {@code fromVersion} by its resource path, in order. */
    public SequencedMap<String, String> readScripts(String schemaName, int fromVersion) {
        if (fromVersion < 0 || fromVersion >= SCHEMA_VERSION) {
            throw new IllegalArgumentException(
                    "--from-version must be 0 to " + (SCHEMA_VERSION - 1) + ", not " + fromVersion + ".");
        }
        return readScripts(
                schemaName,
                IntStream.rangeClosed(Math.max(firstSchemaVersion, fromVersion + 1), SCHEMA_VERSION)
                        .mapToObj(version -> "io/outbox/jdbc/" + scriptDirectory + "/V" + version + "__outbox.sql")
                        .toList());
    }

    /** Returns the text of each resource by its path, with {@code schemaName} in place of the default schema. */
    public SequencedMap<String, String> readScripts(String schemaName, List<String> paths) {
        String quote = this == POSTGRESQL ? "\"" : "`";
        SequencedMap<String, String> scripts = new LinkedHashMap<>();
        for (String path : paths) {
            try {
                String script =
                        new ClassPathResource(path, DatabaseType.class.getClassLoader()).getContentAsString(UTF_8);
                scripts.put(path, script.replace("io_outbox", quote + schemaName + quote));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return scripts;
    }

    private static int[] parseVersion(String version) {
        Matcher matcher = VERSION.matcher(version);
        return matcher.lookingAt()
                ? Stream.of(matcher.group(1).split("\\."))
                        .mapToInt(Integer::parseInt)
                        .toArray()
                : new int[0];
    }
}
