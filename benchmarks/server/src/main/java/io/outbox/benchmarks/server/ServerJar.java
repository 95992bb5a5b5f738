package io.outbox.benchmarks.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The server's jar, in a new JVM with default options for each command. */
record ServerJar(List<String> settings) {

    JsonNode runCommand(String line, int exitCode) throws IOException, InterruptedException {
        Process process = start(line + " --json");
        String out = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != exitCode) {
            throw new IllegalStateException(line + " exited with " + process.exitValue() + ": " + out);
        }
        return JsonMapper.shared().readTree(out);
    }

    /** Returns when the dashboard is served. */
    RunningServer run() throws IOException {
        Process process = start("run --page.port=0");
        Runtime.getRuntime().addShutdownHook(new Thread(process.toHandle()::destroy));
        BufferedReader log = process.inputReader();
        for (String line = log.readLine(); line != null; line = log.readLine()) {
            if (line.contains("The dashboard is at ")) {
                Thread.ofVirtual().start(() -> log.lines().forEach(System.err::println));
                return new RunningServer(
                        process, URI.create(line.substring(line.lastIndexOf(' ') + 1)), HttpClient.newHttpClient());
            }
        }
        throw new IllegalStateException("run ended before it served the dashboard");
    }

    private Process start(String line) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-jar",
                "outbox-server/target/outbox-server.jar"));
        command.addAll(List.of(line.split(" ", -1)));
        command.addAll(settings);
        return new ProcessBuilder(command).redirectError(Redirect.INHERIT).start();
    }

    record RunningServer(Process process, URI dashboardUri, HttpClient client) implements AutoCloseable {

        /** One of the requests that the dashboard makes. */
        JsonNode sendRequest(String path) throws IOException, InterruptedException {
            HttpResponse<String> response = client.send(
                    HttpRequest.newBuilder(dashboardUri.resolve("api/" + path))
                            .method(path.startsWith("action") ? "POST" : "GET", BodyPublishers.noBody())
                            .header("X-Outbox-Action", "1")
                            .header(
                                    "Authorization",
                                    "Bearer " + dashboardUri.getFragment().substring("token=".length()))
                            .build(),
                    BodyHandlers.ofString());
            if (response.statusCode() != 200) {
                throw new IllegalStateException(path + ": " + response.body());
            }
            return JsonMapper.shared().readTree(response.body());
        }

        @Override
        public void close() {
            client.close();
            process.toHandle().destroy();
            process.onExit().join();
        }
    }
}
