package io.outbox.jdbc.internal.relay;

import io.outbox.jdbc.OutboxFixture;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** Steps the real engine through random schedules, and checks the invariants after each step. */
class ModelTest {

    private static OutboxFixture fixture;

    @BeforeContainer
    static void start() {
        fixture = new OutboxFixture();
    }

    @AfterContainer
    static void stop() {
        fixture.close();
    }

    @Property(tries = 150, seed = "20270105", shrinking = ShrinkingMode.BOUNDED)
    void theInvariantsHoldAfterEveryStep(@ForAll("schedules") List<RelaySimulation.Step> steps) throws SQLException {
        try (RelaySimulation simulation = new RelaySimulation(fixture)) {
            for (RelaySimulation.Step step : steps) {
                simulation.runStep(step);
                simulation.checkInvariants();
            }
            simulation.disableFaultsAndDrain();
        }
    }

    @Provide
    Arbitrary<List<RelaySimulation.Step>> schedules() {
        Arbitrary<RelaySimulation.Kind> kinds = Arbitraries.frequency(Stream.of(RelaySimulation.Kind.values())
                .map(kind -> Tuple.of(kind.weight, kind))
                .toList());
        return Combinators.combine(
                        kinds, Arbitraries.integers().between(0, 1 << 20).withoutEdgeCases())
                .as(RelaySimulation.Step::new)
                .list()
                .ofMinSize(40)
                .ofMaxSize(90);
    }
}
