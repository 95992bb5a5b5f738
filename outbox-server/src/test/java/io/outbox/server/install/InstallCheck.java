package io.outbox.server.install;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.outbox.testservers.Database;
import io.outbox.testservers.KafkaCluster;
import io.outbox.testservers.TestDatabases;
import java.io.IOException;
import java.lang.module.ModuleFinder;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.FileSystemUtils;
import tools.jackson.databind.json.JsonMapper;

/**
 * Installs the last commit as a user would, and uses what was installed. Its name keeps it out of the ordinary build;
 * {@code .ci/run} asks for it, after {@code verify}.
 */
class InstallCheck {

    private static final String VERSION = "0.1.0-SNAPSHOT";
    private static final Path CHECKOUT = Path.of("..").toAbsolutePath().normalize();

    /** Users write these names in their {@code module-info.java}, so they never change. */
    private static final Map<String, String> LIBRARIES = Map.of(
            "outbox-api", "io.outbox",
            "outbox-jdbc", "io.outbox.jdbc",
            "outbox-relay-kafka", "io.outbox.kafka",
            "outbox-relay-rabbitmq", "io.outbox.rabbitmq",
            "outbox-capture", "io.outbox.capture",
            "outbox-test", "io.outbox.test",
            "outbox-spring-boot-autoconfigure", "io.outbox.boot",
            "outbox-spring-boot-starter", "io.outbox.starter");

    @TempDir
    static Path home;

    @TempDir
    Path directory;

    final String topic = "orders-" + UUID.randomUUID();

    @BeforeAll
    static void cloneAndInstall() throws Exception {
        ChildProcess.start(home, "git", "clone", CHECKOUT.toUri(), "outbox").awaitExitCode(0);
        runMaven(home.resolve("outbox"), "install", "-Dquick");
    }

    @Test
    void onlyTheProductIsInstalledAndTheBomListsItsLibraries() throws IOException {
        try (Stream<Path> artifacts = Files.list(home.resolve("repository/io/outbox"))) {
            assertThat(artifacts
                            .map(path -> path.getFileName().toString())
                            .filter(name -> !LIBRARIES.containsKey(name)))
                    .containsExactlyInAnyOrder("outbox-parent", "outbox-bom", "outbox-server");
        }
        String bom = Files.readString(resolveArtifact("outbox-bom", ".pom"));
        assertThat(Pattern.compile("<dependency>\\s*<groupId>.*\\s*<artifactId>(.*)<")
                        .matcher(bom)
                        .results()
                        .map(match -> match.group(1)))
                .containsExactlyInAnyOrderElementsOf(LIBRARIES.keySet());
    }

    @Test
    void eachLibraryHasItsModuleNameItsOwnPackagesItsSourcesAndItsJavadoc() throws IOException {
        List<String> packages = new ArrayList<>();
        for (String library : LIBRARIES.keySet()) {
            var module = ModuleFinder.of(resolveArtifact(library, ".jar"))
                    .findAll()
                    .iterator()
                    .next()
                    .descriptor();
            assertThat(module.name()).isEqualTo(LIBRARIES.get(library));
            assertThat(listEntries(resolveArtifact(library, ".jar"))).contains("META-INF/LICENSE");
            packages.addAll(module.packages());
            if (!module.packages().isEmpty()) {
                assertThat(listEntries(resolveArtifact(library, "-sources.jar")))
                        .anyMatch(name -> name.endsWith(".java"));
                assertThat(listEntries(resolveArtifact(library, "-javadoc.jar")))
                        .anyMatch(name -> name.endsWith("/package-summary.html"));
            }
        }
        assertThat(packages).doesNotHaveDuplicates();
    }

    /** The checkout's jars were built in another directory, at another time, and with the linters. */
    @Test
    void jarsAreReproducible() throws Exception {
        assumeTrue(
                ChildProcess.start(CHECKOUT, "git", "status", "--porcelain")
                        .awaitExitCode(0)
                        .isEmpty(),
                "There are uncommitted changes");
        Path clone = home.resolve("outbox");
        try (Stream<Path> files = Files.walk(clone, 3)) {
            assertThat(files.map(clone::relativize)
                            .filter(file -> file.toString().matches("outbox-.*/target/.*\\.jar")))
                    .hasSizeGreaterThan(LIBRARIES.size())
                    .allSatisfy(jar -> assertThat(Files.mismatch(clone.resolve(jar), CHECKOUT.resolve(jar)))
                            .as("%s", jar)
                            .isEqualTo(-1));
        }
    }

    /** An empty version is that of the application's POM, which is the latest. */
    @ParameterizedTest
    @ValueSource(strings = {"", "4.1.3", "4.0.0"})
    void applicationWithOnlyStarterPublishesAndListens(String bootVersion) throws Exception {
        Path jar = buildOutsideApplication(bootVersion);
        assertThat(listEntries(jar))
                .noneMatch(name -> name.matches(".*/lib/(outbox-capture|outbox-test|junit|kafka_|picocli).*"));
        writeSettings(TestDatabases.newDatabase());
        KafkaCluster.shared().createTopic(topic, 1);

        try (ChildProcess shop =
                ChildProcess.startJar(directory, jar, "--topic=" + topic, "--outbox.local-topics=orders")) {
            awaitPayload("{\"product\":\"tea\"}", shop);
        }
    }

    @Test
    void bootVersion3IsRejectedWithOneSentence() throws Exception {
        try (ChildProcess shop = ChildProcess.startJar(directory, buildOutsideApplication("3.5.16"))) {
            assertThat(shop.awaitExitCode(1))
                    .contains("Outbox requires Spring Boot 4.0 or later, but the application has 3.5.16.")
                    .doesNotContain("ClassNotFoundException");
        }
    }

    @Test
    void theServerRelaysWhatSqlPublishes() throws Exception {
        Path jar = Files.copy(resolveArtifact("outbox-server", ".jar"), directory.resolve("outbox-server.jar"));
        for (String driver : List.of("postgresql-", "mysql-connector-j-", "mariadb-java-client-")) {
            assertThat(listEntries(jar)).anyMatch(name -> name.startsWith("BOOT-INF/lib/" + driver));
        }
        Database database = TestDatabases.newDatabase();
        writeSettings(database);
        assertThat(ChildProcess.startJar(directory, jar, "--version").awaitExitCode(0))
                .contains(VERSION);
        database.execute(ChildProcess.startJar(directory, jar, "sql").awaitExitCode(0));
        database.execute("SELECT io_outbox.outbox_publish('" + topic + "', '42', 'from SQL')");

        String diagnosis =
                ChildProcess.startJar(directory, jar, "doctor", "--json").awaitExitCode(1);
        assertThat(JsonMapper.shared().readTree(diagnosis).at("/problems").asInt())
                .isOne();
        assertThat(diagnosis).contains("Kafka has no topic " + topic);

        KafkaCluster.shared().createTopic(topic, 1);
        try (ChildProcess server = ChildProcess.startJar(directory, jar, "run", "--page.port=0")) {
            awaitPayload("from SQL", server);
            String dashboardUrl = await().atMost(Duration.ofMinutes(1))
                    .until(
                            () -> Pattern.compile("The dashboard is at (\\S+)")
                                    .matcher(server.toString())
                                    .results()
                                    .findFirst(),
                            Optional::isPresent)
                    .orElseThrow()
                    .group(1);
            try (var script =
                    URI.create(dashboardUrl).resolve("dashboard.js").toURL().openStream()) {
                assertThat(new String(script.readAllBytes(), UTF_8)).contains("class SubscriptionCard");
            }
            server.process().destroy();
            assertThat(server.awaitExitCode(143)).doesNotContain("WARN", "ERROR");
            assertThat(server.err()).isEmptyFile();
        }
    }

    private Path buildOutsideApplication(String bootVersion) throws Exception {
        FileSystemUtils.copyRecursively(CHECKOUT.resolve(".ci/outside-app"), directory);
        if (!bootVersion.isEmpty()) {
            Path pom = directory.resolve("pom.xml");
            Files.writeString(pom, Files.readString(pom).replaceFirst("<version>[^<]+", "<version>" + bootVersion));
        }
        runMaven(directory, "package");
        Path jar = directory.resolve("target/shop-1.jar");
        assertThat(listEntries(jar)).anyMatch(name -> name.contains("/spring-boot-autoconfigure-" + bootVersion));
        return jar;
    }

    private void writeSettings(Database database) throws IOException {
        Files.writeString(directory.resolve("application.yml"), """
                spring:
                  datasource:
                    url: %s
                    username: %s
                    password: "%s"
                  kafka.bootstrap-servers: %s
                """.formatted(
                        database.url(),
                        database.user(),
                        database.password(),
                        KafkaCluster.shared().bootstrapServers()));
    }

    private void awaitPayload(String payload, ChildProcess sender) {
        await().atMost(Duration.ofMinutes(2))
                .until(() -> !sender.process().isAlive()
                        || !KafkaCluster.shared().readAll(topic).isEmpty());
        assertThat(KafkaCluster.shared().readAll(topic))
                .as("%s", sender)
                .extracting(record -> new String(record.value(), UTF_8))
                .containsExactly(payload);
    }

    /** Writes only to a repository of its own, and reads the usual one so as not to download everything again. */
    private static void runMaven(Path project, String... arguments) throws Exception {
        Stream<Object> command = Stream.of(
                home.resolve("outbox/mvnw"),
                "-B",
                "-q",
                "--ignore-transitive-repositories",
                "-Dmaven.repo.local=" + home.resolve("repository"),
                "-Dmaven.repo.local.tail=" + System.getProperty("localRepository"));
        ChildProcess.start(project, Stream.concat(command, Stream.of(arguments)).toArray())
                .awaitExitCode(0);
    }

    private static Path resolveArtifact(String artifact, String suffix) {
        return home.resolve("repository/io/outbox", artifact, VERSION, artifact + "-" + VERSION + suffix);
    }

    private static List<String> listEntries(Path jar) throws IOException {
        try (JarFile file = new JarFile(jar.toFile())) {
            return file.stream().map(JarEntry::getName).toList();
        }
    }
}
