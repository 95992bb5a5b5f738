package io.outbox.jdbc.internal.admin;

import static java.util.Objects.requireNonNull;

import java.io.Reader;
import java.io.StringReader;
import java.sql.Connection;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.flywaydb.core.Flyway;
import org.flywaydb.core.api.ResourceProvider;
import org.flywaydb.core.api.resource.LoadableResource;
import org.jspecify.annotations.Nullable;

/**
 * Runs scripts with a separate Flyway instance, which shares no history, location or bean with the application's.
 *
 * @param scripts the text of each script, by its resource path
 */
record FlywayMigrator(Map<String, String> scripts, String historyTable) implements ResourceProvider {

    void migrate(Connection connection, String schemaName, int installedVersion) {
        Flyway.configure(FlywayMigrator.class.getClassLoader())
                .dataSource(SingleTransactionDataSource.wrapConnection(connection))
                .schemas(schemaName)
                .table(historyTable)
                // The schema may hold the application's tables, or scripts that were run by hand.
                .baselineOnMigrate(true)
                .baselineVersion(Integer.toString(installedVersion))
                .resourceProvider(this)
                .javaMigrationClassProvider(List::of)
                .skipDefaultCallbacks(true)
                .placeholderReplacement(false)
                .load()
                .migrate();
    }

    @Override
    public @Nullable LoadableResource getResource(String name) {
        return getResources(name, new String[0]).stream().findFirst().orElse(null);
    }

    @Override
    public Collection<LoadableResource> getResources(String prefix, String[] suffixes) {
        return scripts.keySet().stream()
                .<LoadableResource>map(Script::new)
                .filter(script -> script.getFilename().startsWith(prefix))
                .toList();
    }

    private final class Script extends LoadableResource {

        private final String path;

        Script(String path) {
            this.path = path;
        }

        @Override
        public Reader read() {
            return new StringReader(requireNonNull(scripts.get(path)));
        }

        @Override
        public String getAbsolutePath() {
            return path;
        }

        @Override
        public String getAbsolutePathOnDisk() {
            return path;
        }

        @Override
        public String getFilename() {
            return path.substring(path.lastIndexOf('/') + 1);
        }

        @Override
        public String getRelativePath() {
            return getFilename();
        }
    }
}
