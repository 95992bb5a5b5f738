package io.outbox.server.command;

import io.outbox.server.bootstrap.CommandContext;
import java.time.Duration;
import java.util.concurrent.Callable;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** A command that executes one operation on the outbox and prints the result. */
abstract class AbstractCommand implements Callable<Integer> {

    @Spec
    CommandSpec spec;

    /** Throws if the command fails. */
    abstract Result execute(CommandContext context, ProgressReporter progress);

    @Override
    public Integer call() {
        GlobalOptions options = getGlobalOptions(spec);
        ConsolePrinter printer = new ConsolePrinter(
                spec.commandLine().getOut(), spec.commandLine().getErr(), options);
        Result result;
        try (CommandContext context = CommandContext.of(options.toSettings());
                ProgressReporter progress = new ProgressReporter(printer, Duration.ofSeconds(3))) {
            result = execute(context, progress);
        }
        printer.printResult(result.json(), result.text());
        // PrintWriter swallows I/O errors, such as a full disk.
        return result.successful() && !printer.out().checkError() ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    static GlobalOptions getGlobalOptions(CommandSpec spec) {
        return ((RootCommand) spec.root().userObject()).options;
    }

    ParameterException createUsageError(String message) {
        return new ParameterException(spec.commandLine(), message);
    }

    record Result(Object json, String text, boolean successful) {

        Result(Object json, String text) {
            this(json, text, true);
        }
    }
}
