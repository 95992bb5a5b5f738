package io.outbox.test;

import org.springframework.test.context.TestContext;
import org.springframework.test.context.support.AbstractTestExecutionListener;
import org.springframework.test.context.transaction.TransactionalTestExecutionListener;

/** Tests share their application context, but not their events. */
final class OutboxResetTestExecutionListener extends AbstractTestExecutionListener {
    /** Before the test's transaction, its {@code @Sql} scripts and its {@code @BeforeEach} methods. */
    @Override
    public int getOrder() {
        return TransactionalTestExecutionListener.ORDER - 100;
    }

    @Override
    public void beforeTestMethod(TestContext test) {
        clearTesters(test);
    }

    /** Leaves no events in the tables, where the relay of a later test would find them. */
    @Override
    public void afterTestMethod(TestContext test) {
        clearTesters(test);
    }

    private static void clearTesters(TestContext test) {
        if (test.hasApplicationContext()) {
            test.getApplicationContext().getBeanProvider(OutboxTester.class).forEach(OutboxTester::clear);
        }
    }
}
