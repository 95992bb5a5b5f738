package io.outbox.testservers;

import java.io.IOException;
import java.io.OutputStream;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/** The main class of a {@link KafkaProcess}. */
final class BrokerMain {
    static final String READY = "The broker is ready";

    private BrokerMain() {}

    static void main(String[] arguments) {
        try {
            new KafkaRaftServer(KafkaConfig.fromProps(Utils.loadProps(arguments[0]), false), Time.SYSTEM).startup();
            System.out.println(READY);
            // Standard input reaches EOF when the parent process exits, even if it was killed.
            System.in.transferTo(OutputStream.nullOutputStream());
        } catch (IOException | RuntimeException e) {
            e.printStackTrace(System.out);
        } finally {
            Runtime.getRuntime().halt(1);
        }
    }
}
