package io.outbox.server.report;

import io.outbox.OutboxException;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.beans.BeansException;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.dao.DataAccessException;
import org.springframework.transaction.CannotCreateTransactionException;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;

/** Formats a cause chain as one message, omitting framework wrapper exceptions. */
public final class ExceptionFormatter {

    private ExceptionFormatter() {}

    public static String describe(Throwable failure) {
        List<String> parts = new ArrayList<>();
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            String part = describeCause(cause);
            if (parts.stream().noneMatch(earlier -> earlier.contains(part)) && !part.isEmpty()) {
                parts.add(part);
            }
            if (cause instanceof OutboxException || cause instanceof YAMLException) {
                // Its message is complete, and its causes may contain row values or secrets.
                break;
            }
        }
        return parts.stream()
                .reduce((first, next) -> first + (first.endsWith(".") ? " " : ": ") + next)
                .orElseGet(failure::toString)
                // A URL may contain the password.
                .replaceAll("(?i)((?:pas+w(?:or)?d|pwd|secret|token)\\w*=)[^&;\\s]+", "$1***")
                .replaceAll("(//[^/:@\\s]+:)[^@/\\s]+@", "$1***@");
    }

    private static String describeCause(Throwable cause) {
        return switch (cause) {
            case BeansException _, DataAccessException _ when cause.getCause() != null -> "";
            case CannotCreateTransactionException _ -> "Cannot connect to the database";
            case MarkedYAMLException yaml -> describeYamlError(yaml);
            case YAMLException yaml ->
                yaml.getCause() instanceof CharacterCodingException
                        ? "A settings file is not saved as UTF-8"
                        : "A settings file is not valid YAML";
            case CharacterCodingException _ -> "";
            case UnboundConfigurationPropertiesException unbound ->
                unbound.getUnboundProperties().stream()
                        .map(setting -> describeProperty(setting) + " is not a setting.")
                        .collect(Collectors.joining(" "));
            case BindException _ when cause.getCause() instanceof UnboundConfigurationPropertiesException -> "";
            case BindException bind ->
                bind.getProperty() == null ? "" : "Cannot use the value of " + describeProperty(bind.getProperty());
            default -> cause.getMessage() == null ? cause.toString() : cause.getMessage();
        };
    }

    /** The parser's message quotes the line, or the token, which may be a password. */
    private static String describeYamlError(MarkedYAMLException failure) {
        Mark mark = failure.getProblemMark();
        String problem = String.valueOf(failure.getProblem());
        String advice = problem.contains("(TAB)")
                ? "Indent with spaces, not with TAB."
                : problem.startsWith("found duplicate key")
                        ? "The key is a duplicate."
                        : "Check the indentation, and put single quotes around a value that contains special characters.";
        return "A settings file is not valid YAML"
                + (mark == null ? "" : " at line " + (mark.getLine() + 1) + ", column " + (mark.getColumn() + 1)) + ". "
                + advice;
    }

    /** Returns the classes and frames of the cause chain, without the messages, which may contain secrets. */
    public static String formatStackTrace(Throwable failure) {
        StringJoiner trace = new StringJoiner("\nCaused by: ");
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            trace.add(cause.getClass().getName()
                    + Stream.of(cause.getStackTrace())
                            .map(frame -> "\n\tat " + frame)
                            .collect(Collectors.joining()));
        }
        return trace.toString();
    }

    private static String describeProperty(ConfigurationProperty setting) {
        return setting.getName() + (setting.getOrigin() == null ? "" : " (" + setting.getOrigin() + ")");
    }
}
