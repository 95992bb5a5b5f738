package io.outbox.server.command;

import io.outbox.server.bootstrap.CommandContext;
import io.outbox.server.doctor.DiagnosticRunner;
import io.outbox.server.doctor.Finding;
import io.outbox.server.report.TextFormatter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "doctor",
        description = {
            "Check the database, the broker and the outbox, and print a fix for each finding.",
            "Read-only. The exit code is 1 if there is a problem, and 0 if there are only warnings."
        })
final class DoctorCommand extends AbstractCommand {

    @Option(
            names = "--topic",
            paramLabel = "TOPIC",
            description = "A topic that must exist, in addition to those of undelivered events. Repeatable.")
    List<String> topics = new ArrayList<>();

    @Option(
            names = "--older-than",
            paramLabel = "TIME",
            description = "Age threshold for open transactions and queued events. Default: 5m.")
    Duration ageThreshold = Duration.ofMinutes(5);

    @Override
    Result execute(CommandContext context, ProgressReporter progress) {
        List<Finding> findings = new DiagnosticRunner(context, topics, ageThreshold)
                .runChecks(check -> progress.setMessage("Checking: " + check));
        long problems = findings.stream().filter(Finding::isProblem).count();
        StringBuilder text = new StringBuilder();
        for (Finding finding : findings) {
            text.append("%-8s %-14s %s\n"
                    .formatted(finding.level().name().toLowerCase(Locale.ROOT), finding.check(), finding.message()));
            if (finding.fix() != null) {
                text.append(("Fix: " + finding.fix()).indent(24));
            }
        }
        text.append(problems == 0 ? "\nNo problems." : "\n" + TextFormatter.formatCount(problems, "problem") + ".");
        return new Result(new Report(problems, findings), text.toString(), problems == 0);
    }

    record Report(long problems, List<Finding> findings) {}
}
