package io.outbox.benchmarks.report;

import java.util.List;

/** Draws one panel of bars for each comparison that has results. Each panel has its own scale, starting at zero. */
public final class Chart {
    private static final int WIDTH = 720;
    private static final int BARS_LEFT = 120;
    private static final int MAX_BAR_WIDTH = 510;
    private static final int LINE_HEIGHT = 22;

    private Chart() {}

    public static String of(ResultFile results) {
        var body = new StringBuilder();
        int y = 8;
        for (List<String> panel : Target.ALL.stream()
                .map(it -> List.of(it.scenario(), it.metric()))
                .distinct()
                .toList()) {
            List<Result> bars = results.getAll().stream()
                    .filter(it -> List.of(it.scenario(), it.metric()).equals(panel))
                    .toList();
            if (bars.size() > 1) {
                body.append(renderPanel(bars, y));
                y += (bars.size() + 2) * LINE_HEIGHT;
            }
        }
        if (body.isEmpty()) {
            throw new IllegalStateException("There is nothing to draw; run a scenario with two systems first");
        }
        return """
                <svg xmlns="http://www.w3.org/2000/svg" width="%1$s" height="%2$s" viewBox="0 0 %1$s %2$s" font-family="sans-serif" font-size="13" fill="#1f2328">
                <title>Outbox and its peers</title>
                <rect width="100%%" height="100%%" fill="#fff"/>
                %3$s</svg>
                """.formatted(WIDTH, y, body);
    }

    private static String renderPanel(List<Result> bars, int top) {
        String metric = bars.getFirst().metric();
        String unit = metric.equals(Target.RATE)
                ? "events per second, more is better"
                : metric.replace("_ms", " in milliseconds, less is better");
        var svg = new StringBuilder(
                """
                <text x="16" y="%s"><tspan font-weight="bold">%s</tspan>: %s</text>
                """.formatted(top + LINE_HEIGHT - 4, bars.getFirst().scenario(), unit));
        double largest = bars.stream().mapToDouble(Result::value).max().orElseThrow();
        int y = top + LINE_HEIGHT + 4;
        for (Result bar : bars) {
            long length = Math.max(1, Math.round(MAX_BAR_WIDTH * bar.value() / largest));
            svg.append("""
                    <text x="%s" y="%s" text-anchor="end">%s</text>
                    <rect x="%s" y="%s" width="%s" height="16" fill="%s"/>
                    <text x="%s" y="%2$s">%s</text>
                    """.formatted(
                            BARS_LEFT - 8,
                            y + 13,
                            bar.system(),
                            BARS_LEFT,
                            y,
                            length,
                            bar.system().equals("outbox") ? "#0969da" : "#afb8c1",
                            BARS_LEFT + length + 6,
                            Result.formatValue(bar.value())));
            y += LINE_HEIGHT;
        }
        return svg.toString();
    }
}
