package io.outbox.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.outbox.boot.OutboxProperties;
import io.outbox.manual.MarkdownPage.Block;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.env.PropertiesPropertySourceLoader;
import org.springframework.boot.env.PropertySourceLoader;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.io.ByteArrayResource;

class SettingsExamplesTest {
    static Stream<Arguments> examples() {
        return MarkdownPage.readAll().stream()
                .flatMap(page -> Stream.concat(
                        page.findBlocks("yaml").map(block -> Arguments.of(block, new YamlPropertySourceLoader())),
                        page.findBlocks("properties")
                                .map(block -> Arguments.of(block, new PropertiesPropertySourceLoader()))));
    }

    @ParameterizedTest
    @MethodSource("examples")
    void everySettingInExamplesExists(Block example, PropertySourceLoader loader) {
        assertThatNoException().as(example.location()).isThrownBy(() -> bind(example.code(), loader));
    }

    @Test
    void misspeltSettingIsRejected() {
        assertThatThrownBy(() -> bind("outbox.relay.worker: 2", new YamlPropertySourceLoader()))
                .rootCause()
                .hasMessageContaining("outbox.relay.worker");
    }

    private static void bind(String text, PropertySourceLoader loader) throws IOException {
        var sources = loader.load("example", new ByteArrayResource(text.getBytes(UTF_8)) {
            @Override
            public String getFilename() {
                return "example";
            }
        });
        new Binder(ConfigurationPropertySources.from(sources))
                .bind(
                        "outbox",
                        Bindable.of(OutboxProperties.class),
                        new NoUnboundElementsBindHandler(BindHandler.DEFAULT));
    }
}
