package io.outbox.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.AccessModifier;
import japicmp.model.JApiChangeStatus;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import japicmp.model.JApiCompatibilityChangeType;
import japicmp.model.JApiHasAccessModifier;
import japicmp.model.JApiMethod;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.CtNewMethod;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

/** Compares every public member of the documented types with the release, for source and binary compatibility. */
class ApiCheck {
    private static final List<String> DOCUMENTED_TYPES = readLines("documented-types.txt");
    private static final List<String> DELIBERATE_BREAKS = readLines("deliberate-breaks.txt");

    /** Applications implement these. Any other interface may gain abstract methods. */
    private static final Set<String> IMPLEMENTED_TYPES = Set.of("OutboxSink", "PayloadSerializer", "Listener.Handler");

    private static final Set<JApiCompatibilityChangeType> ABSTRACT_METHOD_ADDED = EnumSet.of(
            JApiCompatibilityChangeType.METHOD_ADDED_TO_INTERFACE,
            JApiCompatibilityChangeType.METHOD_ABSTRACT_ADDED_IN_IMPLEMENTED_INTERFACE);

    @Test
    void onlyDeliberateBreaksExist() throws IOException {
        Set<String> breaks = findBreaks(readClassFiles(Build.CURRENT.classLoader()));
        breaks.removeAll(DELIBERATE_BREAKS);

        assertThat(breaks)
                .as("Undo each break, or list it in deliberate-breaks.txt and CHANGELOG.md")
                .isEmpty();
    }

    @Test
    void changelogListsEachDeliberateBreak() throws IOException {
        String changelog = Files.readString(Build.CURRENT.directory().resolve("CHANGELOG.md"));

        assertThat(DELIBERATE_BREAKS)
                .map(line -> line.substring(0, line.indexOf(' ')))
                .allMatch(
                        name -> changelog.lines().anyMatch(line -> mentionsName(line, name)),
                        "is named in CHANGELOG.md");
    }

    @Test
    void detectsRemovedMethodRemovedTypeAndNewAbstractMethod() throws Exception {
        Map<String, byte[]> classFiles = readClassFiles(Build.CURRENT.classLoader());
        var pool = new ClassPool(true);
        CtClass publisher = pool.get("io.outbox.OutboxPublisher");
        publisher.removeMethod(publisher.getDeclaredMethod("cancel"));
        classFiles.put("io/outbox/OutboxPublisher.class", publisher.toBytecode());
        CtClass sink = pool.get("io.outbox.sink.OutboxSink");
        sink.addMethod(CtNewMethod.abstractMethod(CtClass.voidType, "flush", null, null, sink));
        classFiles.put("io/outbox/sink/OutboxSink.class", sink.toBytecode());
        classFiles.remove("io/outbox/Inbox.class");

        assertThat(findBreaks(classFiles))
                .contains(
                        "OutboxPublisher.cancel METHOD_REMOVED",
                        "OutboxSink.flush METHOD_ADDED_TO_INTERFACE",
                        "Inbox CLASS_REMOVED");
    }

    /** Each result is {@code Type} or {@code Type.member}, and the kind of change. A constructor is listed as its type. */
    private static Set<String> findBreaks(Map<String, byte[]> currentClassFiles) throws IOException {
        List<Path> releaseClassPath = new ArrayList<>(Build.RELEASE.classPath());
        releaseClassPath.add(Build.RELEASE.directory().resolve("outbox-test/target/classes"));
        var options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.setNoAnnotations(true);
        options.setClassPathMode(JarArchiveComparatorOptions.ClassPathMode.TWO_SEPARATE_CLASSPATHS);
        options.setOldClassPath(Stream.concat(releaseClassPath.stream(), Build.CURRENT.classPath().stream())
                .map(Path::toString)
                .toList());
        options.setNewClassPath(
                Build.CURRENT.classPath().stream().map(Path::toString).toList());
        List<URL> urls = new ArrayList<>();
        for (Path path : releaseClassPath) {
            urls.add(path.toUri().toURL());
        }
        Map<String, byte[]> releaseClassFiles;
        try (var loader = new URLClassLoader(urls.toArray(URL[]::new), null)) {
            releaseClassFiles = readClassFiles(loader);
        }
        assertThat(DOCUMENTED_TYPES)
                .as("types of the release")
                .allMatch(type -> releaseClassFiles.containsKey(type.replace('.', '/') + ".class"));

        Set<String> breaks = new TreeSet<>();
        for (JApiClass type :
                new JarArchiveComparator(options).compare(toArchive(releaseClassFiles), toArchive(currentClassFiles))) {
            if (!wasAccessible(type)) {
                continue;
            }
            String name = type.getFullyQualifiedName().replaceFirst(".*\\.", "").replace('$', '.');
            boolean implemented = IMPLEMENTED_TYPES.contains(name);
            addBreak(breaks, name, type, implemented);
            if (type.getChangeStatus() != JApiChangeStatus.REMOVED) {
                type.getConstructors().forEach(it -> addBreak(breaks, name, it, implemented));
                type.getMethods().stream()
                        .filter(method -> !hasDefaultValue(method))
                        .forEach(it -> addBreak(breaks, name + "." + it.getName(), it, implemented));
                type.getFields().forEach(it -> addBreak(breaks, name + "." + it.getName(), it, implemented));
                type.getInterfaces().forEach(it -> addBreak(breaks, name, it, implemented));
                addBreak(breaks, name, type.getSuperclass(), implemented);
            }
        }
        return breaks;
    }

    private static void addBreak(Set<String> breaks, String name, JApiCompatibility element, boolean implemented) {
        if (!wasAccessible(element)) {
            return;
        }
        element.getCompatibilityChanges().stream()
                .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                .filter(change -> implemented || !ABSTRACT_METHOD_ADDED.contains(change.getType()))
                .forEach(change -> breaks.add(name + " " + change.getType()));
    }

    /** Whether the code spans of {@code line} contain each part of a name such as {@code Type.member}. */
    private static boolean mentionsName(String line, String name) {
        return Stream.of(name.split("\\."))
                .allMatch(part ->
                        Pattern.compile("[`.]" + part + "[`.(]").matcher(line).find());
    }

    /** A new annotation element with a default value is compatible, but japicmp reports it as an abstract method. */
    private static boolean hasDefaultValue(JApiMethod method) {
        return method.getOldMethod().isEmpty()
                && method.getNewMethod().orElseThrow().getMethodInfo2().getAttribute("AnnotationDefault") != null;
    }

    private static boolean wasAccessible(JApiCompatibility element) {
        return !(element instanceof JApiHasAccessModifier member)
                || member.getAccessModifier()
                        .getOldModifier()
                        .map(modifier -> modifier == AccessModifier.PUBLIC || modifier == AccessModifier.PROTECTED)
                        .orElse(true);
    }

    /** The class files of the documented types and their nested types, by resource path. */
    private static Map<String, byte[]> readClassFiles(ClassLoader loader) throws IOException {
        var resolver = new PathMatchingResourcePatternResolver(loader);
        Map<String, byte[]> classFiles = new HashMap<>();
        for (String type : DOCUMENTED_TYPES) {
            String path = type.replace('.', '/');
            String directory = path.substring(0, path.lastIndexOf('/') + 1);
            for (String suffix : List.of(".class", "$*.class")) {
                for (Resource resource : resolver.getResources("classpath*:" + path + suffix)) {
                    try (InputStream in = resource.getInputStream()) {
                        classFiles.put(directory + resource.getFilename(), in.readAllBytes());
                    }
                }
            }
        }
        return classFiles;
    }

    private static JApiCmpArchive toArchive(Map<String, byte[]> classFiles) throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var jar = new JarOutputStream(bytes)) {
            for (var classFile : classFiles.entrySet()) {
                jar.putNextEntry(new JarEntry(classFile.getKey()));
                jar.write(classFile.getValue());
            }
        }
        return new JApiCmpArchive(bytes.toByteArray(), "0", "outbox");
    }

    private static List<String> readLines(String resource) {
        try {
            return Files.readAllLines(new ClassPathResource(resource).getFilePath()).stream()
                    .filter(line -> !line.isBlank() && !line.startsWith("#"))
                    .toList();
        } catch (IOException e) {
            throw new IllegalStateException("Cannot read " + resource, e);
        }
    }
}
