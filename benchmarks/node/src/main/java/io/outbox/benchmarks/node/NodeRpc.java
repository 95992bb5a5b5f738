package io.outbox.benchmarks.node;

import java.io.BufferedOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Calls a {@link Node} over its process's standard streams, which needs no port and ends the node with its parent. */
public final class NodeRpc {
    private record Call(String method, List<Object> arguments) implements Serializable {}

    /** The failure is text, because the harness lacks the node's exception classes. */
    private record Reply(@Nullable Object result, @Nullable String failure) implements Serializable {}

    private NodeRpc() {}

    /** Returns when the node's application has started. */
    public static Node connect(Process process, Path log) throws IOException {
        var calls = new ObjectOutputStream(process.getOutputStream());
        calls.flush();
        var replies = new ObjectInputStream(process.getInputStream());
        return (Node) Proxy.newProxyInstance(
                Node.class.getClassLoader(), new Class<?>[] {Node.class}, (_, method, arguments) -> {
                    Reply reply;
                    try {
                        send(new Call(method.getName(), arguments == null ? List.of() : List.of(arguments)), calls);
                        reply = (Reply) replies.readObject();
                    } catch (IOException e) {
                        throw new IllegalStateException("The node process exited; see " + log, e);
                    }
                    if (reply.failure() != null) {
                        throw new IllegalStateException(reply.failure() + "; see " + log);
                    }
                    return reply.result();
                });
    }

    static void serve(Node node, InputStream in, OutputStream out) throws IOException, ReflectiveOperationException {
        var replies = new ObjectOutputStream(new BufferedOutputStream(out));
        replies.flush();
        try (var calls = new ObjectInputStream(in)) {
            while (calls.readObject() instanceof Call call) {
                send(invokeCall(node, call), replies);
            }
        } catch (EOFException _) {
            // The harness has closed the stream.
        }
    }

    private static Reply invokeCall(Node node, Call call) throws IllegalAccessException {
        Method method = Stream.of(Node.class.getMethods())
                .filter(it -> it.getName().equals(call.method()))
                .findAny()
                .orElseThrow();
        try {
            return new Reply(method.invoke(node, call.arguments().toArray()), null);
        } catch (InvocationTargetException e) {
            e.printStackTrace(System.err);
            return new Reply(null, call.method() + " failed: " + e.getCause());
        }
    }

    private static void send(Object message, ObjectOutputStream out) throws IOException {
        out.writeObject(message);
        out.reset();
        out.flush();
    }
}
