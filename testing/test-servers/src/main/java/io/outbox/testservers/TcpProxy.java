package io.outbox.testservers;

import java.io.IOException;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** A TCP proxy on loopback that can add latency, reset its connections, or stop forwarding. */
public final class TcpProxy implements AutoCloseable {
    private final ServerSocket listener;
    private volatile int targetPort;
    private final Set<ProxiedConnection> connections = ConcurrentHashMap.newKeySet();
    private final NetworkConditions conditions = new NetworkConditions();

    private TcpProxy(int targetPort) {
        this.targetPort = targetPort;
        this.listener = Unchecked.get(() -> new ServerSocket(0, 256, Loopback.ADDRESS));
    }

    /** Forwards to a port on loopback. */
    public static TcpProxy to(int port) {
        var proxy = new TcpProxy(port);
        Thread.ofPlatform().daemon().name("proxy-" + proxy.port()).start(proxy::accept);
        return proxy;
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** Adds {@code oneWayLatency} in each direction, without limiting bandwidth. */
    public void setLatency(Duration oneWayLatency) {
        conditions.setLatency(oneWayLatency);
    }

    /** Forwards new connections to {@code port}, like a DNS change after a failover. Open connections are unaffected. */
    public void setTargetPort(int port) {
        targetPort = port;
    }

    /** Resets every open connection. New ones are accepted. */
    public void resetConnections() {
        connections.forEach(ProxiedConnection::reset);
    }

    /** Forwards nothing, not even a close, on old and new connections until {@link #resume()}. */
    public void stall() {
        conditions.setStalled(true);
    }

    public void resume() {
        conditions.setStalled(false);
    }

    @Override
    public void close() {
        Unchecked.run(listener::close);
        resetConnections();
    }

    private void accept() {
        while (!listener.isClosed()) {
            try {
                var connection = new ProxiedConnection(listener.accept(), conditions, connections::remove);
                connections.add(connection);
                connection.forwardTo(targetPort);
            } catch (IOException _) {
                // The proxy was closed, or the client disconnected first.
            }
        }
    }
}
