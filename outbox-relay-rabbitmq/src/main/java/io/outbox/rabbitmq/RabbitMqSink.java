package io.outbox.rabbitmq;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Address;
import com.rabbitmq.client.AddressResolver;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.ShutdownSignalException;
import io.outbox.OutboxException;
import io.outbox.sink.OutboxRecord;
import io.outbox.sink.OutboxSink;
import io.outbox.sink.Outcome;
import io.outbox.sink.SizeLimit;
import java.io.IOException;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Delivers events to RabbitMQ as persistent messages, at least once and in order for each key. An event's topic is the
 * routing key. The sink connects when it is first used, with one connection for each concurrent call. Thread-safe.
 */
public final class RabbitMqSink implements OutboxSink {

    private final ConnectionFactory factory;
    private final AddressResolver addressResolver;
    private final RabbitMqSettings settings;
    private final Deque<BrokerConnection> idleConnections = new ConcurrentLinkedDeque<>();

    /** The broker notices no disconnection while it blocks a connection, so these stay open until the alarm clears. */
    private final Deque<BrokerConnection> blockedConnections = new ConcurrentLinkedDeque<>();

    private final ScheduledThreadPoolExecutor timeoutScheduler = new ScheduledThreadPoolExecutor(
            1, Thread.ofPlatform().daemon().name("outbox-rabbitmq-timeout").factory());
    private volatile boolean alarmSinceLastDelivery;

    private RabbitMqSink(ConnectionFactory factory, AddressResolver addressResolver, RabbitMqSettings settings) {
        this.factory = factory;
        this.addressResolver = addressResolver;
        this.settings = settings;
        timeoutScheduler.setRemoveOnCancelPolicy(true);
    }

    /** Creates a sink with the address, credentials and TLS settings of {@code factory}, which it does not modify. */
    public static RabbitMqSink create(ConnectionFactory factory, RabbitMqSettings settings) {
        return create(factory, () -> List.of(new Address(factory.getHost(), factory.getPort())), settings);
    }

    /** As {@link #create(ConnectionFactory, RabbitMqSettings)}, for the cluster nodes of {@code addressResolver}. */
    public static RabbitMqSink create(
            ConnectionFactory factory, AddressResolver addressResolver, RabbitMqSettings settings) {
        return new RabbitMqSink(factory, addressResolver, settings);
    }

    @Override
    public List<Outcome> deliver(List<OutboxRecord> records, Duration timeout) {
        // The second half of the timeout is reserved for confirms.
        long publishDeadlineNanos = System.nanoTime() + timeout.toNanos() / 2;
        // If the alarm persists, one message gets the notification without filling the socket's buffers.
        int maxUnconfirmed = alarmSinceLastDelivery ? 1 : BatchPublisher.MAX_UNCONFIRMED;
        var publisher = new BatchPublisher(records, settings, maxUnconfirmed);
        try {
            return callWithConnection(timeout, connection -> {
                publisher.publishBatch(connection, () -> System.nanoTime() - publishDeadlineNanos < 0);
                alarmSinceLastDelivery = false;
                return publisher.getOutcomes(Outcome.UNSENT);
            });
        } catch (InterruptedException _) {
            // On shutdown, confirmed records are still reported, so that they are not resent.
            Thread.currentThread().interrupt();
            return publisher.getOutcomes(Outcome.UNSENT);
        } catch (OutboxException e) {
            return publisher.getOutcomes(new Outcome.Unavailable(String.valueOf(e.getMessage())));
        }
    }

    @Override
    public void probe(Duration timeout) throws InterruptedException {
        // A request without side effects, since an open connection does not prove that the broker responds.
        callWithConnection(timeout, connection -> connection.getChannel().confirmSelect());
    }

    /** Returns the broker's error if the configured exchange does not exist. Throws if the broker is unavailable. */
    public Optional<String> findExchangeError(Duration timeout) throws InterruptedException {
        return findNotFoundError(
                timeout, connection -> connection.getChannel().exchangeDeclarePassive(settings.exchange()));
    }

    /** Returns the broker's error if {@code queue} does not exist. Throws if the broker is unavailable. */
    public Optional<String> findQueueError(String queue, Duration timeout) throws InterruptedException {
        return findNotFoundError(timeout, connection -> connection.getChannel().queueDeclarePassive(queue));
    }

    private Optional<String> findNotFoundError(Duration timeout, ConnectionCallback<?> declaration)
            throws InterruptedException {
        return callWithConnection(timeout, connection -> {
            try {
                declaration.call(connection);
                return Optional.empty();
            } catch (IOException e) {
                if (e.getCause() instanceof ShutdownSignalException signal
                        && signal.getReason() instanceof AMQP.Channel.Close close) {
                    return close.getReplyCode() == AMQP.NOT_FOUND
                            ? Optional.of(close.getReplyText())
                            : Optional.empty();
                }
                throw e;
            }
        });
    }

    public RabbitMqSettings settings() {
        return settings;
    }

    @Override
    public SizeLimit sizeLimit() {
        return new SizeLimit((int) settings.maxMessageBytes(), "outbox.rabbitmq.max-message-size");
    }

    @Override
    public void close() {
        timeoutScheduler.shutdown();
        closeConnections(idleConnections);
        closeConnections(blockedConnections);
    }

    /** Throws an {@link OutboxException} on an outage. The client has no timeout for writes, so a timer aborts them. */
    private <T> T callWithConnection(Duration timeout, ConnectionCallback<T> callback) throws InterruptedException {
        checkNoAlarm();
        BrokerConnection connection = acquireConnection(timeout);
        AtomicBoolean timedOut = new AtomicBoolean();
        Runnable onTimeout = () -> {
            timedOut.set(true);
            connection.abort();
        };
        Future<?> timer = timeoutScheduler.schedule(onTimeout, timeout.toNanos() / 10 * 9, TimeUnit.NANOSECONDS);
        boolean completedNormally = false;
        try {
            T result = callback.call(connection);
            completedNormally = true;
            return result;
        } catch (IOException | TimeoutException | ShutdownSignalException e) {
            String alarmReason = connection.getAlarmReason();
            if (alarmReason != null) {
                throw createAlarmException(alarmReason);
            }
            String cause = timedOut.get() ? "no response within " + timeout.toMillis() + " ms" : describeError(e);
            throw new OutboxException("RabbitMQ is unavailable (" + describeConnection() + "): " + cause, e);
        } finally {
            boolean timerCancelled = timer.cancel(false);
            releaseConnection(connection, completedNormally && timerCancelled);
        }
    }

    private BrokerConnection acquireConnection(Duration timeout) {
        for (BrokerConnection idle = idleConnections.poll(); idle != null; idle = idleConnections.poll()) {
            if (idle.isOpen()) {
                return idle;
            }
            idle.abort();
        }
        // Leaves time for another node if one does not respond.
        return new BrokerConnection(
                factory, addressResolver, timeout.dividedBy(4), () -> alarmSinceLastDelivery = true);
    }

    private void releaseConnection(BrokerConnection connection, boolean reusable) {
        if (connection.getAlarmReason() != null) {
            blockedConnections.add(connection);
        } else if (reusable) {
            idleConnections.push(connection);
        } else {
            connection.abort();
        }
        if (timeoutScheduler.isShutdown()) {
            close();
        }
    }

    private void checkNoAlarm() {
        for (BrokerConnection connection : List.copyOf(blockedConnections)) {
            String alarmReason = connection.getAlarmReason();
            if (alarmReason != null) {
                throw createAlarmException(alarmReason);
            }
            // Its channel may still receive the confirms of an earlier delivery, so it is not reused.
            blockedConnections.remove(connection);
            connection.abort();
        }
    }

    private OutboxException createAlarmException(String reason) {
        return new OutboxException(
                "RabbitMQ blocks publishers because of a resource alarm (" + describeConnection() + "): " + reason);
    }

    private String describeConnection() {
        String addresses;
        try {
            addresses = addressResolver.getAddresses().toString();
        } catch (IOException _) {
            addresses = "unresolved";
        }
        return "addresses=" + addresses + ", virtual-host=" + factory.getVirtualHost();
    }

    private static String describeError(Throwable error) {
        return error.getMessage() == null && error.getCause() != null
                ? describeError(error.getCause())
                : error.toString();
    }

    private static void closeConnections(Deque<BrokerConnection> connections) {
        for (BrokerConnection connection = connections.poll(); connection != null; connection = connections.poll()) {
            connection.close();
        }
    }

    private interface ConnectionCallback<T> {
        T call(BrokerConnection connection) throws IOException, TimeoutException, InterruptedException;
    }
}
