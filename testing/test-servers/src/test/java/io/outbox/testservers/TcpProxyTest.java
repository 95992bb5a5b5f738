package io.outbox.testservers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class TcpProxyTest {
    @Test
    void addsLatencyStallsAndResetsConnections() throws IOException {
        try (var listener = new ServerSocket(0, 1, Loopback.ADDRESS);
                var proxy = TcpProxy.to(listener.getLocalPort());
                var client = new Socket(Loopback.ADDRESS, proxy.port());
                var server = listener.accept()) {
            proxy.setLatency(Duration.ofMillis(50));
            long start = System.nanoTime();
            client.getOutputStream().write(1);
            server.getOutputStream().write(server.getInputStream().read());
            assertThat(client.getInputStream().read()).isEqualTo(1);
            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThanOrEqualTo(Duration.ofMillis(100));

            proxy.stall();
            client.getOutputStream().write(2);
            server.setSoTimeout(200);
            assertThatThrownBy(() -> server.getInputStream().read()).isInstanceOf(SocketTimeoutException.class);
            proxy.resume();
            server.setSoTimeout(10_000);
            assertThat(server.getInputStream().read()).isEqualTo(2);

            proxy.resetConnections();
            assertThatThrownBy(() -> server.getInputStream().read()).isInstanceOf(SocketException.class);
        }
    }
}
