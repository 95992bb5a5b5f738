package io.outbox.capture.internal.trigger;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class CaptureCheckpointTest {

    @Test
    void storedJsonKeepsItsFieldNames() {
        JsonMapper json = JsonMapper.shared();
        String stored = """
                {"phase": "SNAPSHOT", "cursor": ["7"], "rows": 3, "added": ["c"], "storage": {"id": "1", "definition": "2"}}
                """;

        assertThat(json.readTree(json.writeValueAsString(json.readValue(stored, CaptureCheckpoint.class))))
                .isEqualTo(json.readTree(stored));
    }
}
