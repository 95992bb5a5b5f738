package io.outbox.capture.internal.connect;

import io.outbox.OutboxException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** The options of a file, or those under a prefix. It tracks which were read, so that none is ignored silently. */
public final class ConnectConfig {

    private static final Pattern PROVIDER_REFERENCE = Pattern.compile("\\$\\{[^}:]*:[^}]*}");

    private final String resourceDescription;
    private final String prefix;
    private final Map<String, String> options;
    private final Set<String> readNames;

    ConnectConfig(String resourceDescription, Map<String, String> options) {
        this(resourceDescription, "", options, new HashSet<>());
    }

    private ConnectConfig(
            String resourceDescription, String prefix, Map<String, String> options, Set<String> readNames) {
        this.resourceDescription = resourceDescription;
        this.prefix = prefix;
        this.options = options;
        this.readNames = readNames;
    }

    public ConnectConfig getSubset(String name) {
        return new ConnectConfig(resourceDescription, prefix + name + ".", options, readNames);
    }

    /** Returns the value of the first of {@code aliases} that is set. */
    public @Nullable String findValue(String... aliases) {
        String found = null;
        for (String name : aliases) {
            readNames.add(prefix + name);
            String value = options.getOrDefault(prefix + name, "").strip();
            if (found == null && !value.isEmpty()) {
                if (PROVIDER_REFERENCE.matcher(value).find()) {
                    throw createError(
                            name, "comes from a config provider, which is not supported. Replace it with the value");
                }
                if (value.matches("\".*\"|'.*'")) {
                    throw createError(
                            name, "is in quotes, which Kafka Connect treats as part of the value. Remove them");
                }
                found = value;
            }
        }
        return found;
    }

    public String getString(String name, String defaultValue) {
        return Objects.requireNonNullElse(findValue(name), defaultValue);
    }

    /** The comma-separated items. */
    public List<String> getList(String... aliases) {
        return Arrays.stream(Objects.requireNonNullElse(findValue(aliases), "").split("(?<!\\\\),", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** One of the choices, in lower case. The first is the default. */
    public String getChoice(String name, String... choices) {
        return getChoice(name, choices[0], List.of(choices));
    }

    public String getChoice(String name, String defaultValue, List<String> choices) {
        String value = getString(name, defaultValue).toLowerCase(Locale.ROOT);
        if (!choices.contains(value)) {
            throw createError(name, "is \"" + value + "\", but Outbox supports only " + String.join(", ", choices));
        }
        return value;
    }

    public boolean getBoolean(String name, boolean defaultValue) {
        return Boolean.parseBoolean(getChoice(name, String.valueOf(defaultValue), List.of("true", "false")));
    }

    public Pattern compilePattern(String name, String regex, int flags) {
        try {
            return Pattern.compile(regex, flags);
        } catch (PatternSyntaxException e) {
            throw createError(name, "is not a regular expression: " + e.getDescription());
        }
    }

    /** Returns all options without the prefix, and marks them as read. */
    public Map<String, String> toMap() {
        Map<String, String> values = new TreeMap<>();
        listNames().forEach(name -> values.put(name, getString(name, "")));
        return values;
    }

    public List<String> listUnreadOptions() {
        return listNames().stream()
                .filter(name -> !readNames.contains(prefix + name))
                .toList();
    }

    public OutboxException createError(String name, String reason) {
        return new OutboxException(prefix + name + " in " + resourceDescription + " " + reason + ".");
    }

    private List<String> listNames() {
        return options.keySet().stream()
                .filter(name -> name.startsWith(prefix))
                .map(name -> name.substring(prefix.length()))
                .toList();
    }

    @Override
    public String toString() {
        return resourceDescription;
    }
}
