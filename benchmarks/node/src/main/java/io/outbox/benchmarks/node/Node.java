package io.outbox.benchmarks.node;

import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The remote interface of a system's JVM. */
public interface Node extends Relay {
    /** Returns when every transaction has committed. */
    WriteResult write(Workload workload);

    /** From the launch of the JVM until the application was ready. */
    Duration getStartupTime();

    /** How long the just-in-time compiler has worked so far. */
    Duration getCompilationTime();

    void startRecordingAcknowledgements();

    /** Ends the recording. */
    List<Acknowledgement> stopRecordingAcknowledgements();

    /** Runs the {@link Probe} bean of this name. */
    Map<String, Double> runProbe(String name, String topic);

    /** Returns when {@link RemoteService} has received {@code eventCount} distinct events. */
    RemoteService.Statistics awaitRemoteCalls(int eventCount);

    void startProfile();

    void stopProfile(String file);
}
