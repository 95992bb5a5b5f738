package io.outbox.integration;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.integration.aot.CompiledShop;
import io.outbox.testservers.TestDatabases;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.SpringApplicationAotProcessor;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Does what the Maven plug-in's {@code process-aot} does, and runs the result. */
class AotTest {
    @Test
    void aotProcessedApplicationPublishesAndListens(@TempDir Path directory) throws Exception {
        Path sources = directory.resolve("sources");
        Path resources = directory.resolve("resources");
        Path classes = directory.resolve("classes");
        // A build has no database.
        try (JvmProcess processor = JvmProcess.start(
                directory,
                JvmProcess.CLASS_PATH,
                List.of(),
                SpringApplicationAotProcessor.class,
                CompiledShop.class.getName(),
                sources.toString(),
                resources.toString(),
                classes.toString(),
                "com.example",
                "shop")) {
            processor.awaitSuccess();
        }
        List<String> classPath = new ArrayList<>(List.of(classes.toString(), resources.toString()));
        classPath.addAll(JvmProcess.CLASS_PATH);
        compile(sources, classes, classPath);

        List<String> settings = TestApplication.getDataSourceSettings(TestDatabases.newDatabase());
        settings.addAll(List.of("spring.aot.enabled=true", "outbox.local-topics=*", "outbox.relay.enabled=false"));
        try (JvmProcess shop = JvmProcess.start(directory, classPath, settings, CompiledShop.class)) {
            assertThat(shop.awaitSuccess()).contains("received Ticket[title=printer] with AOT true");
        }
        JsonNode hints = JsonMapper.shared()
                .readTree(resources.resolve("META-INF/native-image/com.example/shop/reachability-metadata.json"));
        assertThat(hints.findValuesAsString("name")).contains("onTicket");
        assertThat(hints.findValues("type"))
                .filteredOn(JsonNode::isString)
                .map(JsonNode::asString)
                .contains(CompiledShop.Ticket.class.getName(), CompiledShop.Audited.class.getName());
        assertThat(hints.findValuesAsString("glob")).contains("io/outbox/jdbc/*/*.sql");
    }

    private static void compile(Path sources, Path classes, List<String> classPath) throws Exception {
        try (Stream<Path> files = Files.walk(sources)) {
            String[] arguments = Stream.concat(
                            Stream.of(
                                    "-proc:none",
                                    "-nowarn",
                                    "-parameters",
                                    "-d",
                                    classes.toString(),
                                    "-cp",
                                    String.join(File.pathSeparator, classPath)),
                            files.filter(Files::isRegularFile).map(Path::toString))
                    .toArray(String[]::new);
            assertThat(ToolProvider.findFirst("javac").orElseThrow().run(System.out, System.err, arguments))
                    .isZero();
        }
    }
}
