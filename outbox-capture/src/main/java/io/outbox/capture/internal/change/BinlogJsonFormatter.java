package io.outbox.capture.internal.change;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.StringWriter;
import java.math.BigDecimal;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/** MySQL logs JSON in a binary form, which Debezium prints in another way than MySQL does. */
final class BinlogJsonFormatter {

    private BinlogJsonFormatter() {}

    static String formatJson(String mySqlText) {
        StringWriter text = new StringWriter(mySqlText.length());
        try (JsonParser in = RowImageParser.createParser(mySqlText.getBytes(UTF_8));
                JsonGenerator out = JsonMapper.shared().createGenerator(text)) {
            while (in.nextToken() != null) {
                if (in.hasToken(JsonToken.VALUE_NUMBER_FLOAT)) {
                    out.writeNumber(formatFloat(in.getString()));
                } else {
                    out.copyCurrentEvent(in);
                }
            }
        } catch (JacksonException _) {
            throw new IllegalArgumentException("The value is not valid JSON");
        }
        return text.toString();
    }

    /** Debezium prints no exponent, and gives a huge double with all the digits of its binary value. */
    private static String formatFloat(String text) {
        BigDecimal number = new BigDecimal(text);
        if (Math.abs(number.doubleValue()) >= 1e15
                && (text.contains("e") || text.endsWith(".0"))
                && number.stripTrailingZeros().scale() <= 0) {
            return new BigDecimal(number.doubleValue()).toPlainString();
        }
        return text.contains("e") ? number.toPlainString() : text;
    }
}
