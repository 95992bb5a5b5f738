package io.outbox.benchmarks.harness;

import io.outbox.benchmarks.node.RemoteService;
import java.util.HashMap;
import java.util.Map;

/**
 * How a system is deployed for a scenario. Scenarios with equal setups share the same warm JVMs.
 *
 * @param relays JVMs that relay
 * @param writerRelays whether the JVM that writes is one of them
 * @param networkLatency whether the JVMs reach the servers through proxies that add latency
 */
record Deployment(
        String heap,
        int topics,
        int relays,
        boolean writerRelays,
        boolean networkLatency,
        Map<String, String> settings) {
    static final Deployment DEFAULT = new Deployment("1g", 1, 1, true, false, Map.of());

    Deployment withHeap(String heap) {
        return new Deployment(heap, topics, relays, writerRelays, networkLatency, settings);
    }

    Deployment withTopics(int topics) {
        return new Deployment(heap, topics, relays, writerRelays, networkLatency, settings);
    }

    Deployment withRelays(int relays, boolean writerRelays) {
        return new Deployment(heap, topics, relays, writerRelays, networkLatency, settings);
    }

    Deployment withMySql() {
        return with("spring.profiles.active", "mysql");
    }

    boolean isOnMySql() {
        return "mysql".equals(settings.get("spring.profiles.active"));
    }

    Deployment withNetworkLatency() {
        return new Deployment(heap, topics, relays, writerRelays, true, settings);
    }

    Deployment with(String property, String value) {
        var more = new HashMap<>(settings);
        more.put(property, value);
        return new Deployment(heap, topics, relays, writerRelays, networkLatency, Map.copyOf(more));
    }

    boolean callsRemoteService() {
        return RemoteService.PROFILE.equals(settings.get("spring.profiles.active"));
    }

    boolean isCapture() {
        return "capture".equals(settings.get("spring.profiles.active"));
    }
}
