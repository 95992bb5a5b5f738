package io.outbox.examples.demo;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;

class CountComparisonTest {

    @Test
    void matchesOnlyEqualNonEmptyCounts() {
        assertThat(new CountComparison("", Map.of("a", 1L), Map.of("a", 1L)).matches())
                .isTrue();
        assertThat(new CountComparison("", Map.of("a", 2L), Map.of("a", 1L)).matches())
                .isFalse();
        assertThat(new CountComparison("", Map.of("a", 1L, "b", 1L), Map.of("a", 1L)).matches())
                .isFalse();
        assertThat(new CountComparison("", Map.of(), Map.of()).matches()).isFalse();
    }
}
