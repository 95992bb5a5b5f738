package io.outbox.manual;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A page of the manual, or one of the Markdown files at the repository's root. */
record MarkdownPage(Path file, String text) {
    static final Path ROOT = Path.of("../..");
    static final Pattern BLOCK = Pattern.compile("(?ms)^ *```(\\w*)\\n(.*?)^ *```");

    static List<MarkdownPage> readAll() {
        return Stream.concat(readDirectory(ROOT).stream(), readDirectory(ROOT.resolve("docs")).stream())
                .toList();
    }

    static List<MarkdownPage> readDirectory(Path directory) {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .map(MarkdownPage::read)
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static MarkdownPage read(Path file) {
        try {
            return new MarkdownPage(file, Files.readString(file));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Stream<Block> findBlocks(String language) {
        return BLOCK.matcher(text)
                .results()
                .filter(block -> block.group(1).equals(language))
                .map(block -> new Block(
                        this + ":" + (text.substring(0, block.start()).lines().count() + 1), block.group(2)));
    }

    String getProse() {
        return BLOCK.matcher(text).replaceAll("");
    }

    @Override
    public String toString() {
        return ROOT.relativize(file).toString();
    }

    record Block(String location, String code) {
        @Override
        public String toString() {
            return location;
        }
    }
}
