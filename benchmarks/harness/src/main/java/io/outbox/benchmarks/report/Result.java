package io.outbox.benchmarks.report;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** One row of {@code results.tsv}. */
public record Result(String scenario, String system, String metric, double value) {
    /** One result for each scenario, system and metric among the samples. */
    public static List<Result> medians(List<Result> samples) {
        return samples.stream()
                .collect(Collectors.groupingBy(Result::getKey, LinkedHashMap::new, Collectors.toList()))
                .values()
                .stream()
                .map(Result::median)
                .toList();
    }

    public static String formatValue(double value) {
        return String.format(Locale.ROOT, value < 100 ? "%.2f" : "%,.0f", value);
    }

    static Result parse(String line) {
        String[] fields = line.split("\t", -1);
        return new Result(fields[0], fields[1], fields[2], Double.parseDouble(fields[3]));
    }

    String toLine() {
        return String.join("\t", getKey()) + "\t"
                + BigDecimal.valueOf(value)
                        .setScale(value < 1000 ? 3 : 0, RoundingMode.HALF_EVEN)
                        .toPlainString();
    }

    List<String> getKey() {
        return List.of(scenario, system, metric);
    }

    private static Result median(List<Result> samples) {
        double[] values = samples.stream().mapToDouble(Result::value).sorted().toArray();
        Result first = samples.getFirst();
        return new Result(
                first.scenario,
                first.system,
                first.metric,
                (values[(values.length - 1) / 2] + values[values.length / 2]) / 2);
    }
}
