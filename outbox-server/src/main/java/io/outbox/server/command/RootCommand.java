package io.outbox.server.command;

import io.outbox.server.report.ExceptionFormatter;
import java.io.PrintWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.regex.Pattern;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.UnmatchedArgumentException;

/** The top-level command. */
@Command(
        name = "outbox-server",
        description = "Relays an outbox's events to Kafka or RabbitMQ, and administers the outbox.",
        subcommands = {
            RunCommand.class,
            StatusCommand.class,
            DeadCommand.class,
            ReplayCommand.class,
            BackfillCommand.class,
            AbstractPauseCommand.PauseCommand.class,
            AbstractPauseCommand.ResumeCommand.class,
            EraseCommand.class,
            RemoveCommand.class,
            SnapshotCommand.class,
            SqlCommand.class,
            DoctorCommand.class
        },
        synopsisSubcommandLabel = "COMMAND",
        footer = {
            "",
            "Settings are those of a Spring Boot application with Outbox. They come from ./application.yml,",
            "--config, environment variables, and arguments such as --outbox.name=shop.",
            "Exit codes: 0 success, 1 failure or not found, 2 invalid arguments."
        },
        mixinStandardHelpOptions = true,
        versionProvider = RootCommand.Version.class,
        abbreviateSynopsis = true,
        sortOptions = false,
        usageHelpWidth = 100,
        scope = ScopeType.INHERIT)
public final class RootCommand {

    /** A property in Spring Boot's command-line syntax. No option has a dot in its name. */
    private static final Pattern SETTING = Pattern.compile("--([a-z][a-z0-9-]*\\.[^=]+=.*)", Pattern.DOTALL);

    @Mixin
    final GlobalOptions options = new GlobalOptions();

    private RootCommand() {}

    /** Runs one command, and returns its exit code. */
    public static int execute(PrintWriter out, PrintWriter err, String... arguments) {
        RootCommand root = new RootCommand();
        ConsolePrinter printer = new ConsolePrinter(out, err, root.options);
        // The JVM decodes invalid bytes as U+FFFD. "erase" would then match no rows and report success.
        if (String.join("", arguments).contains("\ufffd")) {
            printer.printError("An argument has characters that this locale cannot decode. Set LC_ALL=C.UTF-8.");
            return ExitCode.USAGE;
        }
        return new CommandLine(root)
                .setOut(out)
                .setErr(err)
                // A key may start with @ or have quotes.
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Duration.class, TimeArgumentParser::parseDuration)
                .registerConverter(Instant.class, TimeArgumentParser::parseInstant)
                .setParameterExceptionHandler((failure, _) -> reportUsageError(failure, printer))
                .setExecutionExceptionHandler((failure, _, _) -> {
                    printer.printError(ExceptionFormatter.describe(failure));
                    if (root.options.stackTrace) {
                        printer.printDiagnostic(ExceptionFormatter.formatStackTrace(failure));
                    }
                    return ExitCode.SOFTWARE;
                })
                .execute(rewriteSettingArguments(arguments));
    }

    private static String[] rewriteSettingArguments(String[] arguments) {
        String[] rewritten = arguments.clone();
        for (int i = 0; i < rewritten.length && !rewritten[i].equals("--"); i++) {
            if (SETTING.matcher(rewritten[i]).matches()) {
                rewritten[i] = "--set=" + rewritten[i].substring(2);
            }
        }
        return rewritten;
    }

    private static int reportUsageError(ParameterException failure, ConsolePrinter printer) {
        CommandLine command = failure.getCommandLine();
        printer.printError(describeUsageError(failure));
        if (!UnmatchedArgumentException.printSuggestions(failure, command.getErr())) {
            command.usage(command.getErr());
        }
        return ExitCode.USAGE;
    }

    /** Picocli's messages quote arguments, and the value of a misspelt option may be a password. */
    private static String describeUsageError(ParameterException failure) {
        if (failure instanceof UnmatchedArgumentException unmatched
                && !unmatched.getUnmatched().isEmpty()) {
            String argument = unmatched.getUnmatched().getFirst();
            if (argument.startsWith("--")) {
                String name = argument.split("=", 2)[0];
                return "Unknown option " + name + ". Settings have the form --outbox.name=VALUE.";
            }
            return argument.startsWith("-")
                    ? "Unknown option " + argument.substring(0, Math.min(2, argument.length())) + "."
                    : "Unknown command, or too many arguments.";
        }
        if (failure.getArgSpec() instanceof OptionSpec option
                && option.longestName().equals("--set")) {
            return "--set requires NAME=VALUE.";
        }
        return String.valueOf(failure.getMessage()).replaceAll("(?s)(--set=[^=]*=).*", "$1***");
    }

    static final class Version implements IVersionProvider {

        @Override
        public String[] getVersion() {
            return new String[] {
                "outbox-server " + RootCommand.class.getPackage().getImplementationVersion()
            };
        }
    }
}
