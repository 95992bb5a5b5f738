package io.outbox.testdebezium;

import java.util.List;
import java.util.Map;

/** The part of {@link Debezium} that runs on Debezium's class path. */
public interface Engine {

    /** Returns when the connector streams. */
    void start(Map<String, String> settings) throws Exception;

    void awaitRecords(int count) throws Exception;

    List<Message> messages(Map<String, String> settings) throws Exception;

    void stop() throws Exception;
}
