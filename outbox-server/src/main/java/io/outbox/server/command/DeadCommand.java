package io.outbox.server.command;

import picocli.CommandLine.Command;

@Command(
        name = "dead",
        description = "List, show, retry or discard held and dead events.",
        synopsisSubcommandLabel = "COMMAND",
        subcommands = {DeadListCommand.class, DeadShowCommand.class, DeadRetryCommand.class, DeadDiscardCommand.class})
final class DeadCommand {}
