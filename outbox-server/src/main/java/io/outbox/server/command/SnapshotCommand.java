package io.outbox.server.command;

import io.outbox.OutboxException;
import io.outbox.server.bootstrap.CommandContext;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "snapshot", description = "Request a new snapshot of a captured table.")
final class SnapshotCommand extends AbstractCommand {

    @Parameters(paramLabel = "TABLE", description = "A table name from \"status\".")
    String table;

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        if (!context.getCapture().snapshot(table)) {
            throw new OutboxException("No trigger captures " + table + ". Run \"status\" to list the captured tables.");
        }
        return new Result(
                Map.of("snapshot", table),
                "A process that captures " + table + " will send its rows. \"status\" shows the progress.");
    }
}
