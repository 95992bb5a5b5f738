package io.outbox.benchmarks.harness;

import java.util.List;
import java.util.stream.Stream;

/** One named measurement, and the systems that take part unless others are asked for.
 *
 * @param warmUp what the JVMs run first, unmeasured */
record Scenario(
        String name,
        List<String> systems,
        Deployment deployment,
        Round round,
        WorkloadTemplate load,
        int rounds,
        WarmUp warmUp) {
    record WarmUp(Round round, WorkloadTemplate load, int events, int maxRounds) {}

    static Scenario of(String name, Round round, WorkloadTemplate load, String... peers) {
        List<String> systems =
                Stream.concat(Stream.of("outbox"), Stream.of(peers)).toList();
        return new Scenario(
                name, systems, Deployment.DEFAULT, round, load, 3, new WarmUp(round, load, load.events() / 2, 8));
    }

    Scenario withDeployment(Deployment deployment) {
        return new Scenario(name, systems, deployment, round, load, rounds, warmUp);
    }

    /** For a long scenario: one round, after short drains as the warm-up. */
    Scenario withSingleRound() {
        return new Scenario(
                name,
                systems,
                deployment,
                round,
                load,
                1,
                new WarmUp(DeliveryRounds::drain, WorkloadTemplate.backlog(100_000), 100_000, 4));
    }

    /** At most {@code maxRounds} warm-up rounds, of the same size as a measured one. */
    Scenario withWarmUpRounds(int maxRounds) {
        return new Scenario(
                name, systems, deployment, round, load, rounds, new WarmUp(round, load, load.events(), maxRounds));
    }

    Scenario withoutWarmUp() {
        return new Scenario(name, systems, deployment, round, load, rounds, new WarmUp(round, load, 0, 0));
    }

    Scenario withWarmUp(Round round, WorkloadTemplate load) {
        return new Scenario(
                name, systems, deployment, this.round, this.load, rounds, new WarmUp(round, load, load.events(), 10));
    }
}
