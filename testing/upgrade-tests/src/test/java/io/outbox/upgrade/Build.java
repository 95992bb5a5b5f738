package io.outbox.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/** A version of the library, with a class loader in which the test application runs on that version. */
record Build(Path directory, List<Path> classPath, ClassLoader classLoader) {
    static final String RELEASE_COMMIT = "4d6a7f6";
    static final Build CURRENT = new Build(
            Path.of("../..").toAbsolutePath().normalize(),
            parseClassPath(System.getProperty("java.class.path")),
            Build.class.getClassLoader());
    static final Build RELEASE = buildRelease();

    /** Starts the test application with these Spring Boot properties. Its sink appends to {@code delivered}. */
    Instance startInstance(Map<String, String> properties, List<Message> delivered) {
        return callWithClassLoader(() -> classLoader
                .loadClass("io.outbox.upgrade.application.BootInstance")
                .asSubclass(Instance.class)
                .getConstructor(Map.class, List.class)
                .newInstance(properties, delivered));
    }

    private <T> T callWithClassLoader(Callable<T> action) {
        Thread thread = Thread.currentThread();
        ClassLoader previous = thread.getContextClassLoader();
        thread.setContextClassLoader(classLoader);
        try {
            return action.call();
        } catch (Exception e) {
            throw new IllegalStateException("The application did not start on the build in " + directory, e);
        } finally {
            thread.setContextClassLoader(previous);
        }
    }

    private static Build buildRelease() {
        try {
            Process process = new ProcessBuilder(
                            CURRENT.directory.resolve(".ci/build-commit").toString(), RELEASE_COMMIT)
                    .redirectError(Redirect.INHERIT)
                    .start();
            Path directory = Path.of(new String(process.getInputStream().readAllBytes(), UTF_8).strip());
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException(".ci/build-commit " + RELEASE_COMMIT + " failed");
            }
            List<Path> classPath = parseClassPath(Files.readString(directory.resolve("classpath.txt")));
            return new Build(directory, classPath, createIsolatedLoader(classPath));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Shares only the JDK and this package with the tests. */
    private static ClassLoader createIsolatedLoader(List<Path> libraries) throws IOException {
        ClassLoader parent = new ClassLoader(ClassLoader.getPlatformClassLoader()) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                return name.matches("io\\.outbox\\.upgrade\\.[^.]+")
                        ? Build.class.getClassLoader().loadClass(name)
                        : super.findClass(name);
            }
        };
        List<URL> urls = new ArrayList<>();
        urls.add(Build.class.getProtectionDomain().getCodeSource().getLocation());
        Stream<Path> drivers = CURRENT.classPath.stream()
                .filter(path ->
                        path.getFileName().toString().matches("(postgresql|mysql-connector-j|mariadb-java-client)-.*"));
        for (Path path : Stream.concat(libraries.stream(), drivers).toList()) {
            urls.add(path.toUri().toURL());
        }
        return new URLClassLoader("release", urls.toArray(URL[]::new), parent);
    }

    private static List<Path> parseClassPath(String classPath) {
        return Stream.of(classPath.strip().split(File.pathSeparator))
                .map(Path::of)
                .toList();
    }
}
