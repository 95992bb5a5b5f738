package io.outbox.examples.demo;

import io.outbox.examples.tickets.TicketsApplication;
import io.outbox.testservers.Database;
import io.outbox.testservers.PostgresServer;
import java.util.List;
import java.util.Random;

/** Changes tickets with plain SQL, and compares the tables of two listener groups with the source table. */
final class TicketsDemo {

    private static final List<String> STATUSES = List.of("open", "waiting", "solved", "closed");

    private TicketsDemo() {}

    static void main() throws InterruptedException {
        System.out.println("Starting PostgreSQL on loopback, and no broker");
        List<CountComparison> comparisons;
        try (var postgres = PostgresServer.start()) {
            comparisons = run(postgres.newDatabase());
        }
        CountComparison.printAndExit(comparisons);
    }

    private static List<CountComparison> run(Database database) throws InterruptedException {
        System.out.println("Starting the help desk, which installs triggers on the table of tickets");
        try (CaptureApplication application = CaptureApplication.start(TicketsApplication.builder(), database)) {
            System.out.printf(
                    "Running %d transactions of plain SQL in each of %d threads%n",
                    SqlWorkload.TRANSACTIONS_PER_THREAD, SqlWorkload.THREAD_COUNT);
            SqlWorkload.runTransactions(database, TicketsDemo::createStatement).join();
            database.execute("UPDATE ticket SET status = 'closed' WHERE status = 'solved' AND id % 2 = 0");
            application.awaitDelivery();

            var expectedCounts = application.queryCounts("SELECT status, count(*) FROM ticket GROUP BY status");
            return List.of(
                    new CountComparison(
                            "Tickets by status, in the summary",
                            application.queryCounts("SELECT status, tickets FROM ticket_summary WHERE tickets <> 0"),
                            expectedCounts),
                    new CountComparison(
                            "Tickets by the last status in their timelines",
                            application.queryCounts("""
                            SELECT status, count(*)
                            FROM (SELECT DISTINCT ON (ticket) status FROM ticket_timeline ORDER BY ticket, entry DESC) last
                            GROUP BY status
                            """),
                            expectedCounts));
        }
    }

    private static String createStatement(int threadIndex, Random random) {
        int ticket = random.nextInt(1, 400);
        return switch (random.nextInt(10)) {
            case 0 -> "DELETE FROM ticket WHERE id = " + ticket;
            case 1, 2, 3 ->
                "INSERT INTO ticket (title, email) VALUES ('Created by thread %d', 'someone@example.com')"
                        .formatted(threadIndex);
            default ->
                "UPDATE ticket SET status = '%s' WHERE id = %d"
                        .formatted(STATUSES.get(random.nextInt(STATUSES.size())), ticket);
        };
    }
}
