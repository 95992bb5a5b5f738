package io.outbox.capture.internal.catalog;

import java.util.List;
import java.util.Optional;
import org.springframework.util.PatternMatchUtils;

/** Matches names against patterns, which are spelled as in the catalog, with {@code *} for any characters. */
public final class WildcardMatcher {
    private WildcardMatcher() {}

    public static boolean matchesAny(List<String> patterns, String name) {
        return patterns.stream().anyMatch(pattern -> matches(pattern, name));
    }

    public static boolean matches(String pattern, String name) {
        return PatternMatchUtils.simpleMatch(pattern, name);
    }

    /** Returns {@code false} if {@code pattern} matches no name that starts with {@code prefix}. */
    public static boolean mayMatchPrefix(String pattern, String prefix) {
        int wildcard = pattern.indexOf('*');
        return pattern.startsWith(prefix) || (wildcard >= 0 && prefix.startsWith(pattern.substring(0, wildcard)));
    }

    /** Returns a name that {@code pattern} would match but for case, quotes, regex escapes or a missing schema. */
    public static Optional<String> findSuggestion(String pattern, List<String> names) {
        String unquoted = pattern.replace("\"", "").replace("`", "").replace("\\.", ".");
        String[] patterns = {unquoted, "*." + unquoted};
        return names.stream()
                .filter(name -> PatternMatchUtils.simpleMatchIgnoreCase(patterns, name))
                .findFirst();
    }
}
