package io.outbox;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Subscribes a bean method to a topic. By default the method runs in the transaction that deletes the event from the
 * queue, so its writes to that database take effect exactly once; other side effects can be repeated.
 *
 * <p>The method returns {@code void} and has one parameter: the payload (an object, a {@code String} or a {@code
 * byte[]}; {@code null} for a tombstone), a {@link ReceivedEvent} of one of those, or a {@code List} of either for a
 * batch. If it throws, the event is retried, and its key is held in this group.
 *
 * <p>Methods with the same topic and group share one subscription, and each receives the {@link #types} of its
 * parameter. The other optional attributes apply to the whole group: set each on one method, or to the same value on
 * several. Only {@link #transactional} must be the same on all. Placeholders are resolved in every string attribute.
 */
@Documented
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
public @interface OutboxListener {

    /** One exact topic. */
    String topic();

    /** Every group receives every event of the topic, and the instances of one group share them. */
    String group();

    /**
     * In an application with several outboxes, the name of the one to subscribe to. Defaults to the application's
     * name, or else the primary outbox. If several outboxes have the name, the method subscribes to each.
     */
    String outbox() default "";

    /**
     * The values of the {@code type} header that this method receives. Defaults to the {@linkplain EventTypes type} of
     * the payload's class, or those of a sealed type's permitted classes. An untyped parameter, such as a {@code
     * String}, a {@code byte[]} or a {@code Map}, receives all events by default.
     */
    String[] types() default {};

    /** Whether the group skips events of a type that none of its methods receives. By default it holds them. */
    boolean ignoreOtherTypes() default false;

    /**
     * With {@code false}, the method runs on a virtual thread with no transaction and no connection, at least once for
     * each event and in order for each key. Use it to call remote services.
     */
    boolean transactional() default true;

    /** The maximum number of concurrent calls in one process. 0 selects 16, or for a transactional group {@code outbox.listeners.workers}, which is also its upper limit. */
    int concurrency() default 0;

    /** The maximum duration of one call, such as {@code "5s"}. A call that exceeds it counts as a failed attempt. */
    String timeout() default "";

    /** The number of failed attempts after which an event is dead. 0 selects {@code outbox.retry.max-attempts}. */
    int maxAttempts() default 0;

    /** Earlier names of the group. The group continues their subscription, including its undelivered events. */
    String[] previousGroups() default {};
}
