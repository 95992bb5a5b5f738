package io.outbox.capture.internal.poll;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class PollCheckpointTest {

    @Test
    void storedJsonKeepsItsFieldNames() {
        String stored = """
                {"swept": true, "silent": true, "seen": 3, "head": ["7"], "inDoubtMicros": 4, "problem": "p",
                 "trails": [{"lagMillis": 1000, "position": ["5"], "target": ["6"], "since": 8}],
                 "sweep": {"seekingGone": true, "position": ["2"], "found": 9, "vanished": true, "busyMillis": 10,
                           "since": 11, "lastMillis": 12}}
                """;

        assertThat(JsonMapper.shared().readTree(PollCheckpoint.fromJson(stored).toJson()))
                .isEqualTo(JsonMapper.shared().readTree(stored));
    }
}
