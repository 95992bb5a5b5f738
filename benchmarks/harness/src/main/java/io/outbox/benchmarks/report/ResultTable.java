package io.outbox.benchmarks.report;

import java.util.Locale;

/** This run's figures, and their ratios against the targets. */
public final class ResultTable {
    private static final String ROW = "%-17s %-15s %-22s %12s%n";

    private ResultTable() {}

    public static String of(ResultFile results) {
        var text = new StringBuilder("\n").append(ROW.formatted("scenario", "system", "metric", "median"));
        results.getCurrentRunResults()
                .forEach(it -> text.append(
                        ROW.formatted(it.scenario(), it.system(), it.metric(), Result.formatValue(it.value()))));
        text.append('\n');
        for (Target target : Target.ALL) {
            results.find(target.scenario(), "outbox", target.metric())
                    .filter(results.getCurrentRunResults()::contains)
                    .ifPresent(outboxResult -> results.find(target.baseScenario(), target.baseSystem(), target.metric())
                            .ifPresent(base -> text.append(formatComparison(
                                    target,
                                    outboxResult,
                                    base,
                                    results.getCurrentRunResults().contains(base)))));
        }
        return text.toString();
    }

    private static String formatComparison(Target target, Result outboxResult, Result base, boolean sameRun) {
        double ratio = outboxResult.value() / base.value();
        return String.format(
                Locale.ROOT,
                "%-17s %-13s %7.2fx %-14s target %s %4.1fx  %s%s%n",
                target.scenario(),
                target.metric(),
                ratio,
                base.system().equals("outbox") ? "our " + base.scenario() : base.system(),
                target.lowerIsBetter() ? "<=" : ">=",
                target.ratio(),
                target.isMetBy(ratio) ? "met" : "MISSED",
                sameRun ? "" : " (against an earlier run)");
    }
}
