package io.outbox.boot;

import io.outbox.testservers.KafkaCluster;
import java.util.List;
import java.util.Map;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.login.AppConfigurationEntry;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;

/** Credentials that are fetched for each connection, as from a vault. */
public final class RotatingPassword implements AuthenticateCallbackHandler {

    static volatile String currentPassword;

    @Override
    public void handle(Callback[] callbacks) {
        for (Callback callback : callbacks) {
            if (callback instanceof NameCallback name) {
                name.setName(KafkaCluster.ADMIN_USER);
            } else if (callback instanceof PasswordCallback password) {
                password.setPassword(currentPassword.toCharArray());
            }
        }
    }

    @Override
    public void configure(Map<String, ?> settings, String mechanism, List<AppConfigurationEntry> jaas) {}

    @Override
    public void close() {}
}
