package io.outbox.testservers;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** The only address that the servers listen on. */
public final class Loopback {
    public static final String HOST = "127.0.0.1";
    static final InetAddress ADDRESS = InetAddress.ofLiteral(HOST);

    private static final Set<Integer> allocatedPorts = ConcurrentHashMap.newKeySet();

    private Loopback() {}

    /** A port below the ephemeral range, so that no outgoing connection takes it while its server is stopped. */
    public static int allocatePort() {
        IOException last = null;
        for (int attempt = 0; attempt < 100; attempt++) {
            int port = ThreadLocalRandom.current().nextInt(10_000, 32_000);
            try (var _ = new ServerSocket(port, 1, ADDRESS)) {
                if (allocatedPorts.add(port)) {
                    return port;
                }
            } catch (IOException e) {
                last = e;
            }
        }
        throw new IllegalStateException("Found no free port on " + HOST, last);
    }
}
