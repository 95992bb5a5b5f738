package io.outbox;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks the class of a domain event. Under Spring Boot, an instance that is raised as an application event is published
 * in the transaction that raised it. Elsewhere, pass {@link OutboxEvent#of} to {@link OutboxPublisher#publish}.
 *
 * <p>On an interface or a superclass, {@code topic} and {@code key} apply to all subtypes.
 */
@Documented
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
public @interface PublishToOutbox {

    /** The exact name of the topic. */
    String topic();

    /**
     * The record component, getter or field whose value is the key. Events with the same topic and key are delivered in
     * order. If it is empty, the event has no key.
     */
    String key() default "";

    /**
     * The value of the header {@code type}. It defaults to the simple name of the payload's class, and is not inherited
     * by subtypes.
     */
    String type() default "";
}
