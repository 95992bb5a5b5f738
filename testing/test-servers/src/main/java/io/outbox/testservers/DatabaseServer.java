package io.outbox.testservers;

/** A test database server on loopback, with durable commits by default. */
public interface DatabaseServer extends AutoCloseable {

    int port();

    /** A fresh, empty database, with the superuser's credentials. */
    Database newDatabase();

    /** An orderly shutdown that ends the sessions. */
    void stop();

    /** Kills the server: unflushed data is lost, and the next start runs recovery. */
    void crash();

    /** Starts on the same port and data, after a {@link #stop()} if the server is running. */
    void restart();

    /** Stops the server and deletes its data. */
    @Override
    void close();
}
