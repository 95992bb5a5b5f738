package io.outbox.testservers;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** One client's connection through a proxy. Each direction reads ahead of its writer, so that delays overlap. */
final class ProxiedConnection {
    private static final int CHUNK_BYTES = 256 * 1024;
    private static final int CHUNKS_IN_FLIGHT = 256;

    private final Socket client;
    private final Socket server = new Socket();
    private final NetworkConditions conditions;
    private final Consumer<ProxiedConnection> onClose;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final AtomicInteger openDirections = new AtomicInteger(2);

    /** An empty chunk is the end of the stream. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Chunk(byte[] bytes, long readNanos) {}

    ProxiedConnection(Socket client, NetworkConditions conditions, Consumer<ProxiedConnection> onClose) {
        this.client = client;
        this.conditions = conditions;
        this.onClose = onClose;
    }

    void forwardTo(int port) {
        try {
            server.connect(new InetSocketAddress(Loopback.ADDRESS, port));
            server.setTcpNoDelay(true);
            client.setTcpNoDelay(true);
            forward(client, server);
            forward(server, client);
        } catch (IOException _) {
            reset();
        }
    }

    void reset() {
        close(true);
    }

    private void forward(Socket from, Socket to) {
        var chunks = new LinkedBlockingQueue<Chunk>(CHUNKS_IN_FLIGHT);
        startThread(() -> read(from, chunks));
        startThread(() -> write(chunks, to));
    }

    private static void read(Socket from, BlockingQueue<Chunk> chunks) throws InterruptedException {
        byte[] buffer = new byte[CHUNK_BYTES];
        try {
            InputStream in = from.getInputStream();
            for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                chunks.put(new Chunk(Arrays.copyOf(buffer, length), System.nanoTime()));
            }
        } catch (IOException _) {
            // Queued as an end of stream, so that a stall delays it too.
        }
        chunks.put(new Chunk(new byte[0], System.nanoTime()));
    }

    private void write(BlockingQueue<Chunk> chunks, Socket to) throws IOException, InterruptedException {
        Chunk chunk;
        do {
            chunk = chunks.take();
            conditions.awaitForwarding(chunk.readNanos());
            to.getOutputStream().write(chunk.bytes());
        } while (chunk.bytes().length > 0);
        to.shutdownOutput();
        if (openDirections.decrementAndGet() == 0) {
            close(false);
        }
    }

    private void startThread(Unchecked.Action task) {
        threads.add(Thread.ofPlatform().daemon().name("proxy-forwarder").start(() -> {
            try {
                task.run();
            } catch (Exception _) {
                reset();
            }
        }));
    }

    private void close(boolean reset) {
        for (Socket socket : List.of(client, server)) {
            try (socket) {
                socket.setSoLinger(reset, 0);
            } catch (IOException _) {
                // Closed already.
            }
        }
        threads.forEach(Thread::interrupt);
        onClose.accept(this);
    }
}
