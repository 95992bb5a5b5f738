package io.outbox.jdbc.internal.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.outbox.DestinationUnavailableException;
import io.outbox.NonRetryableEventException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.net.http.HttpConnectTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.dao.DataAccessResourceFailureException;
import org.springframework.dao.QueryTimeoutException;

class FailureClassifierTest {

    static Stream<Arguments> failures() {
        return Stream.of(
                arguments(new ConnectException(), DeliveryFailure.Type.OUTAGE),
                arguments(new UnknownHostException(), DeliveryFailure.Type.OUTAGE),
                arguments(new UnresolvedAddressException(), DeliveryFailure.Type.OUTAGE),
                arguments(new HttpConnectTimeoutException(""), DeliveryFailure.Type.OUTAGE),
                arguments(new SocketTimeoutException("Connect timed out"), DeliveryFailure.Type.OUTAGE),
                arguments(new DataAccessResourceFailureException(""), DeliveryFailure.Type.OUTAGE),
                arguments(new QueryTimeoutException(""), DeliveryFailure.Type.OUTAGE),
                arguments(new DestinationUnavailableException(""), DeliveryFailure.Type.OUTAGE),
                arguments(new SQLException("", "08006"), DeliveryFailure.Type.OUTAGE),
                arguments(new SQLException("", "HY000", 1290), DeliveryFailure.Type.OUTAGE),
                arguments(new SQLException("", "40P01"), DeliveryFailure.Type.BLOCKED),
                arguments(
                        new NonRetryableEventException("", new ConnectException()), DeliveryFailure.Type.NON_RETRYABLE),
                arguments(new SocketTimeoutException("Read timed out"), DeliveryFailure.Type.REFUSED),
                arguments(new SQLException("", "23505"), DeliveryFailure.Type.REFUSED),
                arguments(new OutOfMemoryError(), DeliveryFailure.Type.REFUSED));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aFailureIsClassifiedByItsCauses(Throwable cause, DeliveryFailure.Type expected) {
        assertThat(FailureClassifier.classify(new IllegalStateException(cause)).type())
                .isEqualTo(expected);
    }

    @Test
    void aCycleOfCausesAndABrokenMessageAreDescribed() {
        Exception broken = new IllegalStateException() {
            @Override
            public String getMessage() {
                throw new UnsupportedOperationException();
            }
        };
        Exception cyclic = new Exception("first");
        cyclic.initCause(new Exception("second", cyclic));

        assertThat(FailureClassifier.describe(broken))
                .isEqualTo(broken.getClass().getName());
        assertThat(FailureClassifier.describe(cyclic)).startsWith("java.lang.Exception");
    }
}
