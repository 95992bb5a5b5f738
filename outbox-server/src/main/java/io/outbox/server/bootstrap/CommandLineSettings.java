package io.outbox.server.bootstrap;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;

/**
 * Command-line additions to the environment and to {@code application.yml} in the working directory.
 *
 * @param files later files take precedence
 * @param values these take precedence over all other sources
 */
public record CommandLineSettings(List<Path> files, Map<String, String> values) {

    public CommandLineSettings {
        for (Path file : files) {
            if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
                throw new IllegalArgumentException("Cannot read the settings file " + file.toAbsolutePath() + ".");
            }
            if (!file.toString().matches("(?i).*\\.(ya?ml|properties)")) {
                throw new IllegalArgumentException(
                        "The name of the settings file " + file + " must end in .yml, .yaml or .properties.");
            }
        }
    }

    /** Runs {@code application}. {@code overrides} takes precedence over all user settings. */
    ConfigurableApplicationContext startContext(SpringApplication application, Map<String, String> overrides) {
        Map<String, String> arguments = new HashMap<>(values);
        if (!files.isEmpty()) {
            arguments.put(
                    "spring.config.additional-location",
                    files.stream().map(CommandLineSettings::toLocation).collect(Collectors.joining(",")));
        }
        // The file may be an application's own, and the server is not that application.
        arguments.put("spring.main.web-application-type", "none");
        arguments.put("spring.main.banner-mode", "off");
        arguments.put("spring.main.log-startup-info", "false");
        arguments.putAll(overrides);
        return application.run(arguments.entrySet().stream()
                .map(setting -> "--" + setting.getKey() + "=" + setting.getValue())
                .toArray(String[]::new));
    }

    /** Boot lower-cases the extension of the file name, unless the location has an extension hint. */
    private static String toLocation(Path file) {
        String path = file.toAbsolutePath().toString();
        String extension = path.substring(path.lastIndexOf('.'));
        String lowerCase = extension.toLowerCase(Locale.ROOT);
        return "file:" + path + (extension.equals(lowerCase) ? "" : "[" + lowerCase + "]");
    }

    /** Boot's own message would suggest an embedded database. */
    static void requireDatabase(Environment environment) {
        if (Binder.get(environment)
                .bind("spring.datasource.url", String.class)
                .orElse("")
                .isBlank()) {
            throw new IllegalArgumentException("spring.datasource.url is not set. Put it in a file and pass that with"
                    + " --config, or set the environment variable SPRING_DATASOURCE_URL.");
        }
    }
}
