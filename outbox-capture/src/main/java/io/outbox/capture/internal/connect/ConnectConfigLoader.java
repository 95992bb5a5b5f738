package io.outbox.capture.internal.connect;

import io.outbox.OutboxException;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import org.springframework.core.io.Resource;
import tools.jackson.core.JacksonException;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads a connector's or a worker's file. Errors never quote a value, since these files hold passwords. */
public final class ConnectConfigLoader {

    private static final int MAX_BYTES = 1 << 20;

    private ConnectConfigLoader() {}

    /** Accepts a properties file, or the REST API's JSON with or without the enclosing {@code config} object. */
    public static ConnectConfig read(Resource file) {
        String resourceDescription = file.getDescription();
        if (!file.exists()) {
            throw new OutboxException("Cannot read " + resourceDescription + ": it does not exist.");
        }
        try (InputStream in = file.getInputStream()) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            if (bytes.length > MAX_BYTES) {
                throw new OutboxException("Cannot read " + resourceDescription + ": it is larger than 1 MiB.");
            }
            // Windows editors put a byte order mark first.
            String text = StandardCharsets.UTF_8
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString()
                    .replaceFirst("^\\uFEFF", "");
            if (text.isBlank()) {
                throw new OutboxException("Cannot read " + resourceDescription + ": it is empty.");
            }
            boolean isJson = text.stripLeading().startsWith("{")
                    || String.valueOf(file.getFilename()).endsWith(".json");
            return new ConnectConfig(
                    resourceDescription, isJson ? parseJson(text, resourceDescription) : parseProperties(text));
        } catch (CharacterCodingException _) {
            throw new OutboxException("Cannot read " + resourceDescription + ": it is not UTF-8. Save it as UTF-8.");
        } catch (JacksonException e) {
            TokenStreamLocation location = e.getLocation();
            throw new OutboxException("Cannot read " + resourceDescription + ": it is not valid JSON"
                    + (location == null
                            ? "."
                            : " at line " + location.getLineNr() + ", column " + location.getColumnNr() + "."));
        } catch (IOException | IllegalArgumentException e) {
            throw new OutboxException("Cannot read " + resourceDescription + ": " + e.getMessage(), e);
        }
    }

    private static Map<String, String> parseJson(String text, String resourceDescription) {
        JsonNode root = JsonMapper.shared().readTree(text);
        Map<String, String> options = new TreeMap<>();
        (root.has("config") ? root.get("config") : root).forEachEntry((name, value) -> {
            if (value.isContainer()) {
                throw new OutboxException("Cannot read " + resourceDescription + ": \"" + name
                        + "\" is a list or an object, but Kafka Connect accepts only strings, numbers and booleans.");
            }
            if (!value.isNull()) {
                options.put(name, value.asString());
            }
        });
        return options;
    }

    private static Map<String, String> parseProperties(String text) throws IOException {
        Properties properties = new Properties();
        properties.load(new StringReader(text));
        Map<String, String> options = new TreeMap<>();
        properties.stringPropertyNames().forEach(name -> options.put(name, properties.getProperty(name)));
        return options;
    }
}
