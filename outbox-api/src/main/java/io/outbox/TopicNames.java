package io.outbox;

import java.util.regex.Pattern;

/** Validates topic names. Kafka's rule also applies to local topics, so that they can later be sent to Kafka. */
public final class TopicNames {

    private static final Pattern VALID_NAME = Pattern.compile("(?!\\.{1,2}$)[a-zA-Z0-9._-]{1,249}");

    private TopicNames() {}

    /** Returns {@code topic} if it is valid, and otherwise throws an {@link IllegalArgumentException}. */
    public static String validate(String topic) {
        if (!VALID_NAME.matcher(topic).matches()) {
            throw new IllegalArgumentException("The topic \"" + topic.replaceAll("\\p{Cntrl}", "?")
                    + "\" is illegal. Use 1 to 249 of a-z, A-Z, 0-9, '.', '_' and '-', other than \".\" and \"..\".");
        }
        return topic;
    }
}
