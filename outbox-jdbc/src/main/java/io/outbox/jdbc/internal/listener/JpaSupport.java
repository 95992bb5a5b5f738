package io.outbox.jdbc.internal.listener;

import javax.sql.DataSource;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerFactoryInfo;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ClassUtils;

/** What listeners need from JPA and Hibernate, which are both optional. */
final class JpaSupport {

    private static final boolean JPA_PRESENT = isPresent("org.springframework.orm.jpa.EntityManagerHolder")
            && isPresent("jakarta.persistence.EntityManager");

    private static final boolean HIBERNATE_PRESENT =
            JPA_PRESENT && isPresent("org.hibernate.engine.spi.SessionFactoryImplementor");

    private JpaSupport() {}

    /** Returns the manager's data source if Hibernate needs a tenant to open a session, and otherwise {@code null}. */
    static @Nullable DataSource findMultiTenantDataSource(PlatformTransactionManager manager) {
        return HIBERNATE_PRESENT ? Hibernate.findMultiTenantDataSource(manager) : null;
    }

    /** Events share a transaction but not a persistence context, whose entities would be stale after later SQL updates. */
    static void flushAndClear() {
        if (JPA_PRESENT) {
            Jpa.flushAndClear();
        }
    }

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, JpaSupport.class.getClassLoader());
    }

    /** A separate class, so that it is loaded only if Hibernate is on the class path. */
    private static final class Hibernate {

        static @Nullable DataSource findMultiTenantDataSource(PlatformTransactionManager manager) {
            if (manager instanceof JpaTransactionManager jpa
                    && jpa.getEntityManagerFactory() instanceof EntityManagerFactoryInfo factory
                    && factory.getNativeEntityManagerFactory() instanceof SessionFactoryImplementor sessionFactory
                    && sessionFactory.getCurrentTenantIdentifierResolver() != null) {
                return jpa.getDataSource();
            }
            return null;
        }
    }

    /** A separate class, so that it is loaded only if JPA is on the class path. */
    private static final class Jpa {

        static void flushAndClear() {
            // Iterates over a copy, because entity callbacks can bind further resources.
            for (Object resource :
                    TransactionSynchronizationManager.getResourceMap().values().toArray()) {
                if (resource instanceof EntityManagerHolder holder
                        && holder.getEntityManager().isJoinedToTransaction()) {
                    holder.getEntityManager().flush();
                    holder.getEntityManager().clear();
                }
            }
        }
    }
}
