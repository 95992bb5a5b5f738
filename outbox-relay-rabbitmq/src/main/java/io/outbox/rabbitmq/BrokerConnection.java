package io.outbox.rabbitmq;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.AddressResolver;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.ShutdownSignalException;
import com.rabbitmq.client.impl.DefaultExceptionHandler;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * A lazily opened connection with one channel in confirm mode. One thread uses it at a time, but any thread may call
 * {@link #abort}.
 */
final class BrokerConnection {

    /** What the client's I/O thread reports, in the order of the broker's frames. */
    sealed interface Notification {}

    record Confirm(long sequenceNumber, boolean multiple, boolean acknowledged) implements Notification {}

    record Returned(String routingKey, String messageId) implements Notification {}

    record ChannelClosed(ShutdownSignalException cause) implements Notification {}

    record ConnectionBlocked() implements Notification {}

    private final ConnectionFactory factory;
    private final AddressResolver addressResolver;
    private final Runnable onAlarm;
    private volatile @Nullable Socket socket;
    private volatile @Nullable Connection connection;
    private volatile @Nullable String alarmReason;
    private volatile boolean aborted;
    private @Nullable Channel channel;
    private volatile BlockingQueue<Notification> notifications = new LinkedBlockingQueue<>();

    @SuppressWarnings("deprecation") // Only blocking I/O exposes the socket, which abort needs.
    BrokerConnection(
            ConnectionFactory template, AddressResolver addressResolver, Duration connectTimeout, Runnable onAlarm) {
        this.addressResolver = addressResolver;
        this.onAlarm = onAlarm;
        factory = template.clone();
        // Automatic recovery would restart the sequence numbers, and lose the confirms of a delivery.
        factory.setAutomaticRecoveryEnabled(false);
        factory.useBlockingIo();
        factory.setConnectionTimeout(Math.clamp(connectTimeout.toMillis(), 1, Integer.MAX_VALUE));
        factory.setSocketConfigurator(template.getSocketConfigurator().andThen(this::registerSocket));
        factory.setExceptionHandler(new DefaultExceptionHandler() {
            @Override
            public void handleUnexpectedConnectionDriverException(Connection failed, Throwable error) {
                // The delivery reports the error, and the relay logs it once for each outage.
            }
        });
    }

    /** Opens the connection, or replaces the channel if the broker has closed it. */
    Channel getChannel() throws IOException, TimeoutException {
        if (channel != null && channel.isOpen()) {
            return channel;
        }
        Connection current = connection != null ? connection : openConnection();
        Channel opened = current.createChannel();
        // Each channel has its own queue, since its sequence numbers start at 1.
        BlockingQueue<Notification> queue = new LinkedBlockingQueue<>();
        opened.addConfirmListener(
                (sequenceNumber, multiple) -> queue.add(new Confirm(sequenceNumber, multiple, true)),
                (sequenceNumber, multiple) -> queue.add(new Confirm(sequenceNumber, multiple, false)));
        opened.addReturnListener(message -> queue.add(
                new Returned(message.getRoutingKey(), message.getProperties().getMessageId())));
        opened.addShutdownListener(cause -> queue.add(new ChannelClosed(cause)));
        notifications = queue;
        opened.confirmSelect();
        channel = opened;
        return opened;
    }

    private Connection openConnection() throws IOException, TimeoutException {
        Connection opened = factory.newConnection(null, addressResolver, "outbox-relay");
        opened.addBlockedListener(
                reason -> {
                    alarmReason = reason;
                    onAlarm.run();
                    notifications.add(new ConnectionBlocked());
                },
                () -> alarmReason = null);
        connection = opened;
        return opened;
    }

    private void registerSocket(Socket created) throws SocketException {
        socket = created;
        if (aborted) {
            throw new SocketException("The connection attempt was aborted");
        }
    }

    Notification takeNotification() throws InterruptedException {
        return notifications.take();
    }

    /** Returns the reason of the resource alarm that blocks this connection, if it is open and blocked. */
    @Nullable
    String getAlarmReason() {
        return isOpen() ? alarmReason : null;
    }

    boolean isOpen() {
        Connection current = connection;
        return !aborted && current != null && current.isOpen();
    }

    /** Resets the socket, which discards unsent bytes and fails every blocked call. The client's own close can block. */
    void abort() {
        aborted = true;
        try (Socket current = socket) {
            if (current != null) {
                current.setSoLinger(true, 0);
            }
        } catch (IOException _) {
            // The socket is already closed.
        }
    }

    /** Performs the closing handshake, so that the broker logs no warning. */
    void close() {
        Connection current = connection;
        if (current != null && isOpen() && alarmReason == null) {
            current.abort(AMQP.REPLY_SUCCESS, "OK", (int) TimeUnit.SECONDS.toMillis(1));
        }
        abort();
    }
}
