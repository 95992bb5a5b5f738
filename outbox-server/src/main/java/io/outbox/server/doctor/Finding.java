package io.outbox.server.doctor;

import com.fasterxml.jackson.annotation.JsonIgnore;
import com.fasterxml.jackson.annotation.JsonProperty;
import org.jspecify.annotations.Nullable;

/** One result of a check. */
public record Finding(
        String check, Level level, String message, @Nullable String fix) {

    @JsonIgnore
    public boolean isProblem() {
        return level == Level.PROBLEM;
    }

    public enum Level {
        @JsonProperty("ok")
        OK,
        @JsonProperty("skipped")
        SKIPPED,
        /** Delivery continues. */
        @JsonProperty("warning")
        WARNING,
        /** Some events are not being delivered, or will not be. */
        @JsonProperty("problem")
        PROBLEM
    }
}
