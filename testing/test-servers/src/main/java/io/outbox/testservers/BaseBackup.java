package io.outbox.testservers;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.regex.Pattern;

/** Copies a running PostgreSQL with the low-level backup API, since the embedded binaries lack {@code pg_basebackup}. */
final class BaseBackup {
    /** Files of the running process, its replication slots, and the WAL segments, which a standby streams. */
    private static final Pattern EXCLUDED_PATHS =
            Pattern.compile("postmaster\\..*|epg-lock|pg_replslot/.+|pg_wal/\\p{XDigit}{24}");

    private BaseBackup() {}

    static void copy(Database database, Path dataDirectory, Path targetDirectory) throws IOException, SQLException {
        try (Connection connection = database.dataSource().getConnection();
                Statement statement = connection.createStatement()) {
            statement.execute("SELECT pg_backup_start('standby', fast => true)");
            copyEntries(dataDirectory, dataDirectory, targetDirectory);
            try (ResultSet rows = statement.executeQuery("SELECT labelfile FROM pg_backup_stop(false)")) {
                rows.next();
                Files.writeString(targetDirectory.resolve("backup_label"), rows.getString(1));
            }
        }
    }

    private static void copyEntries(Path directory, Path dataDirectory, Path targetDirectory) throws IOException {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
            for (Path entry : entries) {
                Path relativePath = dataDirectory.relativize(entry);
                if (EXCLUDED_PATHS.matcher(relativePath.toString()).matches()) {
                    continue;
                }
                try {
                    Files.copy(entry, targetDirectory.resolve(relativePath));
                    if (Files.isDirectory(entry)) {
                        copyEntries(entry, dataDirectory, targetDirectory);
                    }
                } catch (NoSuchFileException _) {
                    // The server deleted the file during the backup. WAL replay repeats the deletion.
                }
            }
        }
    }
}
