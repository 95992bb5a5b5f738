package io.outbox.kafka;

import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.ClusterAuthorizationException;
import org.apache.kafka.common.errors.InvalidTimestampException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnsupportedVersionException;

/** Classifies producer errors by the records that they affect. */
final class KafkaErrorClassifier {

    enum ErrorScope {
        /** This record, or another in the same producer batch, is invalid. */
        RECORD,
        TOPIC,
        CLUSTER,
        /** Retriable: for example, another record in the batch was rejected, or the producer was closed. */
        TRANSIENT,
        UNKNOWN
    }

    private KafkaErrorClassifier() {}

    static ErrorScope classifyError(Throwable error) {
        return switch (error) {
            case RecordTooLargeException _,
                    RecordBatchTooLargeException _,
                    InvalidRecordException _,
                    InvalidTimestampException _ -> ErrorScope.RECORD;
            case TopicAuthorizationException _, InvalidTopicException _ -> ErrorScope.TOPIC;
            case AuthenticationException _, ClusterAuthorizationException _, UnsupportedVersionException _ ->
                ErrorScope.CLUSTER;
            case RetriableException _ -> ErrorScope.TRANSIENT;
            case KafkaException wrapper
            when wrapper.getClass() == KafkaException.class ->
                wrapper.getCause() != null && classifyError(wrapper.getCause()) == ErrorScope.CLUSTER
                        ? ErrorScope.CLUSTER
                        : ErrorScope.TRANSIENT;
            default -> ErrorScope.UNKNOWN;
        };
    }

    static String describeError(Throwable error) {
        return error.getClass().getSimpleName() + ": " + error.getMessage()
                + (error.getCause() == null ? "" : " (" + describeError(error.getCause()) + ")");
    }
}
