package io.outbox.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.outbox.server.command.RootCommand;
import java.io.PrintWriter;

/** The main class of {@code outbox-server.jar}. */
public final class OutboxServer {

    private OutboxServer() {}

    public static void main(String[] arguments) {
        System.exit(RootCommand.execute(
                new PrintWriter(System.out, true, UTF_8), new PrintWriter(System.err, true, UTF_8), arguments));
    }
}
