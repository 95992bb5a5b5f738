package io.outbox.server.dashboard;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.Authenticator;
import com.sun.net.httpserver.BasicAuthenticator;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Authenticates requests with {@code page.password} or a generated token, and rejects cross-site actions. */
final class RequestAuthorizer extends BasicAuthenticator {

    /** No form can send a header, and another site's script only after a preflight, which is never granted. */
    static final String ACTION_HEADER = "X-Outbox-Action";

    private static final Pattern LOOPBACK =
            Pattern.compile("(?i)(localhost|127(\\.\\d{1,3}){3}|\\[(::|(0:){7})1])(:\\d+)?");

    private final String password;
    private final @Nullable String token;

    RequestAuthorizer(String password) {
        super("Outbox", UTF_8);
        this.password = password;
        this.token = password.isBlank() ? generateToken() : null;
    }

    private static String generateToken() {
        byte[] bytes = new byte[16];
        new SecureRandom().nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    /** Returns {@code null} if {@code page.password} is set. */
    @Nullable
    String getToken() {
        return token;
    }

    /** Throws a {@link HttpStatusException} if the request is not authorized. */
    void authorize(HttpExchange exchange) {
        Headers headers = exchange.getRequestHeaders();
        if (token != null) {
            // Prevents DNS rebinding, in which another site's host name resolves to 127.0.0.1.
            if (!LOOPBACK.matcher(Objects.toString(headers.getFirst("Host"), ""))
                    .matches()) {
                throw new HttpStatusException(
                        403, "Without page.password, the Host header must be localhost or 127.0.0.1.");
            }
            // Static files and metrics contain no event data. A cookie would also be sent to other ports of the host.
            if (exchange.getRequestURI().getPath().startsWith("/api/")
                    && !isEqual(Objects.toString(headers.getFirst("Authorization"), ""), "Bearer " + token)) {
                throw new HttpStatusException(
                        401,
                        "The access token is missing or outdated. Open the URL that the server logged at start-up, or set page.password.");
            }
        } else if (!isAuthenticated(exchange)) {
            throw new HttpStatusException(401, "Use page.password as the password, with any user name.");
        }
        if (!exchange.getRequestMethod().equals("GET")
                && !(headers.containsKey(ACTION_HEADER)
                        && Objects.toString(headers.getFirst("Sec-Fetch-Site"), "same-origin")
                                .equals("same-origin"))) {
            throw new HttpStatusException(
                    403, "An action must come from the dashboard's origin, with the header " + ACTION_HEADER + ".");
        }
    }

    private boolean isAuthenticated(HttpExchange exchange) {
        try {
            return authenticate(exchange) instanceof Authenticator.Success;
        } catch (IllegalArgumentException | IndexOutOfBoundsException _) {
            // The JDK throws at credentials that are not Base64, or have no colon.
            return false;
        }
    }

    @Override
    public boolean checkCredentials(String user, String suppliedPassword) {
        return isEqual(suppliedPassword, password);
    }

    private static boolean isEqual(String supplied, String expected) {
        return MessageDigest.isEqual(supplied.getBytes(UTF_8), expected.getBytes(UTF_8));
    }
}
