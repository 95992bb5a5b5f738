package io.outbox.server.command;

import io.outbox.server.bootstrap.ServerApplication;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
        name = "run",
        description = {
            "Migrate, capture and relay until stopped, and serve the dashboard.",
            "The dashboard is at http://127.0.0.1:8470 by default; the log has its URL with the access token. With --json, the log is JSON."
        })
final class RunCommand implements Callable<Integer> {

    @Spec
    CommandSpec spec;

    @Override
    public Integer call() throws InterruptedException {
        GlobalOptions options = AbstractCommand.getGlobalOptions(spec);
        try (ServerApplication server = ServerApplication.start(options.toSettings(), options.json)) {
            server.awaitShutdown();
        }
        return ExitCode.OK;
    }
}
