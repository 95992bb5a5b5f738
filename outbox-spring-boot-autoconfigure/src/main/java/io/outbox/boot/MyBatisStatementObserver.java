package io.outbox.boot;

import io.outbox.jdbc.Outbox;
import java.sql.Connection;
import java.sql.Statement;
import org.apache.ibatis.executor.statement.StatementHandler;
import org.apache.ibatis.plugin.Interceptor;
import org.apache.ibatis.plugin.Intercepts;
import org.apache.ibatis.plugin.Invocation;
import org.apache.ibatis.plugin.Signature;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;

/** Reports MyBatis's statements to the outbox. The interceptor is added last, so other plug-ins see no extra proxy. */
final class MyBatisStatementObserver implements BeanPostProcessor {

    private static final Interceptor INTERCEPTOR = new StatementInterceptor();

    @Override
    public Object postProcessAfterInitialization(Object bean, String beanName) {
        if (bean instanceof SqlSessionFactory factory
                && !factory.getConfiguration().getInterceptors().contains(INTERCEPTOR)) {
            factory.getConfiguration().addInterceptor(INTERCEPTOR);
        }
        return bean;
    }

    @Intercepts({
        @Signature(type = StatementHandler.class, method = "update", args = Statement.class),
        @Signature(type = StatementHandler.class, method = "batch", args = Statement.class)
    })
    private static final class StatementInterceptor implements Interceptor {

        @Override
        public Object intercept(Invocation invocation) throws Throwable {
            Connection connection = ((Statement) invocation.getArgs()[0]).getConnection();
            String sql =
                    ((StatementHandler) invocation.getTarget()).getBoundSql().getSql();
            Outbox.beforeStatement(connection, sql);
            Object result = invocation.proceed();
            Outbox.afterStatement(connection, sql);
            return result;
        }
    }
}
