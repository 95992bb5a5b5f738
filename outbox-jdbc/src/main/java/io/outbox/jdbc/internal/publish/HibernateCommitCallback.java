package io.outbox.jdbc.internal.publish;

import jakarta.transaction.Synchronization;
import org.hibernate.Transaction;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.support.ResourceTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Runs {@code callback} inside Hibernate's commit: after its flush, if the flush mode has one, and after forced version
 * increments. The transaction then holds all of its locks, and the outbox causes no flush of its own.
 */
record HibernateCommitCallback(Runnable callback) implements Synchronization {

    /** Returns {@code false} if the current transaction of {@code manager} is not a Hibernate transaction. */
    static boolean tryRegister(TransactionManager manager, Runnable callback) {
        if (manager instanceof ResourceTransactionManager resourceManager
                && TransactionSynchronizationManager.getResource(resourceManager.getResourceFactory())
                        instanceof EntityManagerHolder holder
                && holder.getEntityManager().getTransaction() instanceof Transaction transaction) {
            transaction.registerSynchronization(new HibernateCommitCallback(callback));
            return true;
        }
        return false;
    }

    @Override
    public void beforeCompletion() {
        callback.run();
    }

    @Override
    public void afterCompletion(int status) {}
}
