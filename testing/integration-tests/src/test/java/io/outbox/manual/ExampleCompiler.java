package io.outbox.manual;

import static java.util.stream.Collectors.joining;

import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.SimpleJavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Compiles an example, which is members of a class or statements, inside a subclass of {@link ExampleContext}. */
final class ExampleCompiler {
    /** Examples omit their imports. A simple name resolves to the first of these packages that contains it. */
    private static final List<String> PACKAGES = List.of("""
            io.outbox io.outbox.sink io.outbox.jdbc io.outbox.jdbc.settings io.outbox.jdbc.micrometer io.outbox.kafka
            io.outbox.boot io.outbox.test io.outbox.capture io.outbox.capture.trigger io.outbox.capture.poll
            io.outbox.capture.router
            java.util java.util.function java.time java.net java.sql javax.sql java.math java.nio.file java.nio.charset
            org.apache.kafka.clients.consumer org.apache.kafka.clients.admin org.junit.jupiter.api
            org.springframework.beans.factory.annotation org.springframework.context.annotation
            org.springframework.stereotype org.springframework.transaction.annotation org.springframework.kafka.annotation
            org.springframework.messaging.handler.annotation org.springframework.jdbc.core
            org.springframework.jdbc.core.simple
            org.springframework.boot.test.context org.springframework.boot.data.jpa.test.autoconfigure
            org.springframework.context org.springframework.kafka.support.serializer
            org.jspecify.annotations
            """.strip().split("\\s+"));

    private static final Pattern TYPE_NAME = Pattern.compile("\\b[A-Z]\\w*");
    private static final Pattern IMPORT = Pattern.compile("(?m)^import .*;");
    private static final String STATIC_IMPORTS = "import static java.nio.charset.StandardCharsets.UTF_8;"
            + "import static org.assertj.core.api.Assertions.*;";

    private static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    private static final StandardJavaFileManager FILES = JAVAC.getStandardFileManager(null, null, null);

    private ExampleCompiler() {}

    static List<String> findErrors(String example) throws IOException {
        String code = IMPORT.matcher(example).replaceAll("");
        String classHeader = "package io.outbox.manual;" + STATIC_IMPORTS + createImports(example)
                + "class Example extends ExampleContext {";
        String members = classHeader + code + "}";
        String statements = classHeader + "void example() throws Exception {" + code + "}}";
        boolean declaresMembers = !findErrors(statements, false).isEmpty();
        return findErrors(declaresMembers ? members : statements, true);
    }

    private static String createImports(String example) {
        String explicitImports =
                IMPORT.matcher(example).results().map(MatchResult::group).collect(joining());
        return explicitImports
                + TYPE_NAME
                        .matcher(example)
                        .results()
                        .map(MatchResult::group)
                        .distinct()
                        .filter(name -> !explicitImports.contains("." + name + ";"))
                        .flatMap(ExampleCompiler::findImport)
                        .collect(joining());
    }

    private static Stream<String> findImport(String name) {
        return PACKAGES.stream()
                .map(pkg -> pkg + "." + name)
                .filter(type -> ClassLoader.getSystemResource(type.replace('.', '/') + ".class") != null)
                .limit(1)
                .map(type -> "import " + type + ";");
    }

    private static List<String> findErrors(String source, boolean withTypes) throws IOException {
        DiagnosticCollector<JavaFileObject> diagnostics = new DiagnosticCollector<>();
        JavacTask task = (JavacTask) JAVAC.getTask(
                null,
                FILES,
                diagnostics,
                List.of("-proc:none"),
                null,
                List.of(SimpleJavaFileObject.forSource(URI.create("Example.java"), source)));
        var _ = withTypes ? task.analyze() : task.parse();
        return diagnostics.getDiagnostics().stream()
                .filter(diagnostic -> diagnostic.getKind() == Diagnostic.Kind.ERROR)
                .map(error -> "line " + error.getLineNumber() + ": " + error.getMessage(Locale.ROOT))
                .toList();
    }
}
