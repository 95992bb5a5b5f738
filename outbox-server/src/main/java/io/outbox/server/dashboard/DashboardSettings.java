package io.outbox.server.dashboard;

import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.Environment;

/**
 * The settings under {@code page}. They are not Boot's {@code server.*}, so that an application's own file can be used
 * without a port conflict.
 *
 * @param password if empty, a token is generated at each start
 * @param sslBundle the name of a bundle under {@code spring.ssl.bundle}, for HTTPS
 * @param interval the delay between backlog samples
 */
public record DashboardSettings(
        @DefaultValue("127.0.0.1") InetAddress address,
        @DefaultValue("8470") int port,
        @DefaultValue("") String password,
        @Nullable String sslBundle,
        @DefaultValue("5s") Duration interval) {

    public DashboardSettings {
        if (port < 0 || port > 65_535) {
            throw new IllegalArgumentException("page.port is " + port + ", but must be from 0 to 65535.");
        }
        if (interval.toMillis() < 100) {
            throw new IllegalArgumentException("page.interval must be at least 100ms. Specify a unit, as in 5s.");
        }
        if (password.matches(".*\\$\\{.+}.*")) {
            // Boot keeps an unresolved placeholder as literal text, which would be a guessable password.
            throw new IllegalArgumentException("page.password names a variable that is not set.");
        }
        if (!address.isLoopbackAddress() && password.isBlank()) {
            throw new IllegalArgumentException("page.address is " + address.getHostAddress()
                    + ", where other machines could read and discard events. Set page.password too, or use 127.0.0.1.");
        }
    }

    public static DashboardSettings of(Environment environment) {
        return Binder.get(environment)
                .bindOrCreate(
                        "page",
                        Bindable.of(DashboardSettings.class),
                        new NoUnboundElementsBindHandler(BindHandler.DEFAULT, new UnboundElementsSourceFilter()));
    }

    @Override
    public String toString() {
        return address.getHostAddress() + ":" + port;
    }
}
