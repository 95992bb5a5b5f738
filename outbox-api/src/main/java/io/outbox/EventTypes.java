package io.outbox;

import java.util.Collection;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Maps a payload's class to the default value of the {@code type} header. */
public final class EventTypes {

    /** The classes of the JDK and of generic document models describe a representation, not an event. */
    private static final Pattern UNTYPED_PACKAGES = Pattern.compile(
            "(java|kotlin|tools\\.jackson|com\\.fasterxml\\.jackson|com\\.google\\.gson|org\\.apache\\.avro)\\..*");

    private static final ClassValue<String> TYPE_NAMES = new ClassValue<>() {
        @Override
        protected String computeValue(Class<?> payloadClass) {
            return computeTypeName(payloadClass);
        }
    };

    private EventTypes() {}

    /**
     * Returns {@link PublishToOutbox#type} if it is set, and otherwise the simple class name. Returns {@code null} for
     * an untyped class: a JDK class, an array, a collection, a map or a JSON tree.
     */
    public static @Nullable String getTypeName(Class<?> payloadClass) {
        String typeName = TYPE_NAMES.get(payloadClass);
        return typeName.isEmpty() ? null : typeName;
    }

    private static String computeTypeName(Class<?> payloadClass) {
        Class<?> superclass = payloadClass.getSuperclass();
        // An enum constant with a body, or a proxy that Spring or Hibernate has generated.
        if (superclass != null
                && (payloadClass.isAnonymousClass()
                        || payloadClass.getName().contains("$$")
                        || payloadClass.getName().contains("$HibernateProxy"))) {
            return computeTypeName(superclass);
        }
        PublishToOutbox annotation = payloadClass.getAnnotation(PublishToOutbox.class);
        if (annotation != null && !annotation.type().isEmpty()) {
            return annotation.type();
        }
        boolean untyped = payloadClass.isPrimitive()
                || payloadClass.isArray()
                || Collection.class.isAssignableFrom(payloadClass)
                || Map.class.isAssignableFrom(payloadClass)
                || UNTYPED_PACKAGES.matcher(payloadClass.getName()).matches();
        return untyped ? "" : payloadClass.getSimpleName();
    }
}
