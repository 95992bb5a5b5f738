package io.outbox.manual;

import static org.assertj.core.api.Assertions.assertThat;

import io.outbox.manual.MarkdownPage.Block;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ManualTest {
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)(?:#([^)]*))?\\)");
    private static final Pattern HEADING = Pattern.compile("(?m)^#+ (.*)");

    static Stream<Block> javaExamples() {
        return MarkdownPage.readAll().stream().flatMap(page -> page.findBlocks("java"));
    }

    @ParameterizedTest
    @MethodSource("javaExamples")
    void everyJavaExampleCompiles(Block example) throws IOException {
        assertThat(ExampleCompiler.findErrors(example.code()))
                .as(example.location())
                .isEmpty();
    }

    @Test
    void outdatedExampleFailsToCompile() throws IOException {
        assertThat(ExampleCompiler.findErrors("outbox.send(event);"))
                .singleElement()
                .asString()
                .contains("send");
        assertThat(ExampleCompiler.findErrors("void on() { OutboxEvent.to(1); }"))
                .hasSize(1);
    }

    @ParameterizedTest
    @MethodSource("io.outbox.manual.MarkdownPage#readAll")
    void everyLinkResolves(MarkdownPage page) {
        assertThat(LINK.matcher(page.getProse()).results())
                .filteredOn(link -> !isResolvable(page, link))
                .map(MatchResult::group)
                .as(page.toString())
                .isEmpty();
    }

    @Test
    void indexListsEveryPage() {
        Path docs = MarkdownPage.ROOT.resolve("docs");
        String index = MarkdownPage.read(docs.resolve("README.md")).text();
        assertThat(MarkdownPage.readDirectory(docs))
                .map(page -> page.file().getFileName().toString())
                .filteredOn(name -> !index.contains("](" + name + ")"))
                .containsExactly("README.md");
    }

    private static boolean isResolvable(MarkdownPage page, MatchResult link) {
        Path target = link.group(1).isEmpty() ? page.file() : page.file().resolveSibling(link.group(1));
        return Files.exists(target)
                && (link.group(2) == null
                        || getAnchors(MarkdownPage.read(target)).contains(link.group(2)));
    }

    private static List<String> getAnchors(MarkdownPage page) {
        return HEADING.matcher(page.getProse())
                .results()
                .map(heading -> heading.group(1)
                        .toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }
}
