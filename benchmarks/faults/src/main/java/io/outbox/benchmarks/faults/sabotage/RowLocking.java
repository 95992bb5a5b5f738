package io.outbox.benchmarks.faults.sabotage;

import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Moves the claim's lock from the lanes onto the events, as in a typical polling relay. With no lock at all, every relay
 * would still send each key oldest first, and only repeat events. One instance rewrites the SQL of one connection.
 */
final class RowLocking {
    private static final Pattern LANE_LOCK =
            Pattern.compile("outbox_lane\\b[^;]*?outbox_event\\b[^;]*?(FOR\\s+UPDATE\\s+SKIP\\s+LOCKED)");
    private static final Pattern EVENT_READ = Pattern.compile("FROM\\s+\\S*outbox_event\\b(?=[^;]*\\bLIMIT\\b)");

    private final Runnable onRewrite;
    private boolean laneLockRemoved;

    /** @param onRewrite called whenever a lock has been moved */
    RowLocking(Runnable onRewrite) {
        this.onRewrite = onRewrite;
    }

    /** The read of events follows the lane lock in the same string on PostgreSQL, and in later ones on MySQL. */
    String rewriteSql(String sql) {
        Matcher lock = LANE_LOCK.matcher(sql);
        if (lock.find()) {
            laneLockRemoved = true;
            return sql.substring(0, lock.start(1)) + lockLastRead(sql.substring(lock.end(1)));
        }
        return laneLockRemoved && sql.stripLeading().startsWith("SELECT") ? lockLastRead(sql) : sql;
    }

    private String lockLastRead(String sql) {
        Optional<Integer> read =
                EVENT_READ.matcher(sql).results().map(MatchResult::end).reduce((_, last) -> last);
        if (read.isEmpty()) {
            return sql;
        }
        onRewrite.run();
        return new StringBuilder(sql)
                .insert(findEndOfQuery(sql, read.get()), " FOR UPDATE SKIP LOCKED")
                .toString();
    }

    private static int findEndOfQuery(String sql, int startIndex) {
        int depth = 0;
        for (int i = startIndex; i < sql.length(); i++) {
            char next = sql.charAt(i);
            if (next == '(') {
                depth++;
            } else if (next == ';' || (next == ')' && --depth < 0)) {
                return i;
            }
        }
        return sql.length();
    }
}
