package io.outbox.boot;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class SettingsDocumentationTest {

    @Test
    void everyPropertyHasMetadataAndDocumentedDefault() throws IOException {
        JsonNode metadata =
                JsonMapper.shared().readTree(Path.of("target/classes/META-INF/spring-configuration-metadata.json"));
        String manual = Files.readString(Path.of("../docs/settings.md"));

        // Boot adds its usual settings for an endpoint, and documents those itself.
        var outboxProperties = metadata.get("properties").values().stream()
                .filter(setting -> !setting.get("name").asString().startsWith("management.endpoint."));

        assertThat(outboxProperties).hasSizeGreaterThan(10).allSatisfy(setting -> {
            assertThat(setting.path("description").asString("")).isNotBlank();
            String name = setting.get("name").asString();
            assertThat(manual)
                    .contains(
                            setting.has("defaultValue")
                                    ? "| `" + name + "` | `"
                                            + setting.get("defaultValue").asString() + "` |"
                                    : "| `" + name);
        });
    }
}
