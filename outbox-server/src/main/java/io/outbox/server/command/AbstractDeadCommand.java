package io.outbox.server.command;

import io.outbox.Backlog;
import io.outbox.OutboxException;
import io.outbox.jdbc.spi.OutboxDiagnostics.HeldEventDetails;
import io.outbox.server.bootstrap.CommandContext;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A command on held events, which searches all subscriptions unless --subscription is set. */
abstract class AbstractDeadCommand extends AbstractCommand {

    @Option(
            names = {"-s", "--subscription"},
            paramLabel = "NAME",
            description = "Search only this subscription.")
    @Nullable
    String subscription;

    List<String> listSubscriptions(CommandContext context) {
        List<String> names = context.getAdmin().estimatedBacklog().stream()
                .map(Backlog::subscription)
                .toList();
        return subscription == null ? names : List.of(subscription);
    }

    /** Throws unless exactly one subscription holds the event with this {@code id}. */
    HeldEventMatch findHeldEvent(CommandContext context, String id) {
        List<HeldEventMatch> matches = new ArrayList<>();
        for (String name : listSubscriptions(context)) {
            context.getDiagnostics()
                    .findHeldEvent(name, id)
                    .ifPresent(details -> matches.add(new HeldEventMatch(name, details)));
        }
        if (matches.size() > 1) {
            throw new OutboxException("Event " + id + " is held by subscriptions "
                    + String.join(
                            " and ",
                            matches.stream().map(HeldEventMatch::subscription).toList())
                    + ". Select one with --subscription.");
        }
        return matches.stream().findFirst().orElseThrow(() -> createNotHeldError(id));
    }

    static OutboxException createNotHeldError(String id) {
        return new OutboxException("Event " + id
                + " is not the first held or dead event of any key. Run \"dead list --held\" to list valid ids.");
    }

    record HeldEventMatch(String subscription, HeldEventDetails details) {}
}
