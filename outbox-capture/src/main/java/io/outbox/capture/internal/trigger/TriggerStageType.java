package io.outbox.capture.internal.trigger;

/**
 * Identifies a user of triggers: change capture or the router.
 *
 * @param kind the value of {@code outbox_capture.kind}
 * @param id the subscription that the triggers insert into
 * @param name the name of that subscription
 * @param streamingLabel the {@code CaptureStatus.state} of a table that has no snapshot in progress
 */
public record TriggerStageType(
        String kind, int id, String name, String streamingLabel, Class<? extends TrackedTable> definitionType) {}
