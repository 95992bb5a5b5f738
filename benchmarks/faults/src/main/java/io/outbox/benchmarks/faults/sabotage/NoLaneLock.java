package io.outbox.benchmarks.faults.sabotage;

import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.target.SingletonTargetSource;
import org.springframework.jdbc.datasource.DelegatingDataSource;

/** Passes the relay's SQL through {@link RowLocking}. */
final class NoLaneLock extends DelegatingDataSource {
    NoLaneLock(DataSource target) {
        super(target);
    }

    @Override
    public Connection getConnection() throws SQLException {
        var rowLocking = new RowLocking(Sabotage::markApplied);
        var proxy = new ProxyFactory(Connection.class, new SingletonTargetSource(super.getConnection()));
        proxy.addAdvice((MethodInterceptor) call -> {
            if (call.getMethod().getName().equals("prepareStatement") && call.getArguments()[0] instanceof String sql) {
                call.getArguments()[0] = rowLocking.rewriteSql(sql);
            }
            return call.proceed();
        });
        return (Connection) proxy.getProxy();
    }
}
