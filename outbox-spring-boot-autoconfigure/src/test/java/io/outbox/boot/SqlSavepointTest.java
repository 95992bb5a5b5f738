package io.outbox.boot;

import static io.outbox.boot.ApplicationFixture.runInTransaction;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.jooq.impl.DSL.using;

import io.outbox.OutboxException;
import java.sql.SQLException;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.apache.ibatis.annotations.Update;
import org.apache.ibatis.session.ExecutorType;
import org.apache.ibatis.session.SqlSessionFactory;
import org.jooq.DSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.mybatis.spring.SqlSessionFactoryBean;
import org.mybatis.spring.SqlSessionTemplate;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.core.JdbcTemplate;

class SqlSavepointTest {

    private final ApplicationFixture app = new ApplicationFixture();

    @Test
    void jooqRollbackDiscardsEventsOfUndoneWork() {
        app.createJdbcRunner()
                .withPropertyValues("spring.autoconfigure.exclude=" + ApplicationFixture.JPA_AUTO_CONFIGURATIONS)
                .run(context -> {
                    DSLContext dsl = context.getBean(DSLContext.class);
                    runInTransaction(context, outbox -> {
                        Consumer<Integer> insertAndPublish = id -> {
                            dsl.execute("INSERT INTO account (id, balance) VALUES (?, 0)", id);
                            outbox.publish(app.topic, "k", id.toString());
                        };
                        insertAndPublish.accept(1);
                        dsl.savepoint("a").execute();
                        insertAndPublish.accept(2);
                        dsl.savepoint("b").execute();
                        dsl.rollback().toSavepoint("a").execute();
                        insertAndPublish.accept(3);
                        dsl.execute("/* plain SQL */ ROLLBACK WORK TO A");
                        insertAndPublish.accept(4);
                        dsl.releaseSavepoint("a").execute();
                        assertThatThrownBy(() -> dsl.transaction(_ -> {
                                    insertAndPublish.accept(5);
                                    throw new IllegalStateException("nested failure");
                                }))
                                .hasMessage("nested failure");
                        insertAndPublish.accept(6);
                    });
                    assertRowsAndEvents(context, "1", "4", "6");

                    assertThatThrownBy(() -> runInTransaction(context, outbox -> {
                                dsl.execute("INSERT INTO account (id, balance) VALUES (7, 0)");
                                outbox.publish(app.topic, "k", "7");
                                dsl.commit().execute();
                            }))
                            .hasMessageContaining("COMMIT statement");
                    assertThatThrownBy(() -> runInTransaction(context, outbox -> {
                                context.getBean(JdbcTemplate.class).execute("SAVEPOINT unobserved");
                                outbox.publish(app.topic, "k", "8");
                                dsl.rollback().toSavepoint("unobserved").execute();
                            }))
                            .isInstanceOf(OutboxException.class)
                            .hasMessageContaining("savepoint unobserved");
                    assertRowsAndEvents(context, "1", "4", "6");

                    runInTransaction(context, outbox -> {
                        dsl.execute("INSERT INTO account (id, balance) VALUES (9, 0)");
                        outbox.publish(app.topic, "k", "9");
                        try (var otherConnection =
                                context.getBean(DataSource.class).getConnection()) {
                            otherConnection.setAutoCommit(false);
                            using(dsl.configuration().derive(otherConnection))
                                    .rollback()
                                    .execute();
                        } catch (SQLException e) {
                            throw new IllegalStateException(e);
                        }
                    });
                    assertRowsAndEvents(context, "1", "4", "6", "9");
                });
    }

    @ParameterizedTest
    @EnumSource(names = {"SIMPLE", "BATCH"})
    void myBatisRollbackDiscardsEventsOfUndoneWork(ExecutorType executorType) {
        app.createJdbcRunner().withUserConfiguration(MyBatisConfiguration.class).run(context -> {
            SqlSessionFactory factory = context.getBean(SqlSessionFactory.class);
            factory.getConfiguration().addMapper(StatementMapper.class);
            StatementMapper mapper = new SqlSessionTemplate(factory, executorType).getMapper(StatementMapper.class);

            runInTransaction(context, outbox -> {
                mapper.insertAccount(1);
                outbox.publish(app.topic, "k", "1");
                mapper.createSavepoint();
                mapper.insertAccount(2);
                outbox.publish(app.topic, "k", "2");
                mapper.rollBackToSavepoint();
                mapper.insertAccount(3);
                outbox.publish(app.topic, "k", "3");
            });
            // The batch executor reports the duplicate only when the transaction commits.
            assertThatThrownBy(() -> runInTransaction(context, outbox -> {
                        outbox.publish(app.topic, "k", "duplicate");
                        mapper.insertAccount(1);
                    }))
                    .isInstanceOf(DataIntegrityViolationException.class);

            assertRowsAndEvents(context, "1", "3");
        });
    }

    private void assertRowsAndEvents(ApplicationContext context, String... expectedIds) {
        assertThat(context.getBean(JdbcTemplate.class).queryForList("SELECT id FROM account ORDER BY id", String.class))
                .containsExactly(expectedIds);
        assertThat(app.awaitPayloads(context)).containsExactly(expectedIds);
    }

    interface StatementMapper {
        @Update("INSERT INTO account (id, balance) VALUES (#{id}, 0)")
        void insertAccount(int id);

        @Update("SAVEPOINT before_second")
        void createSavepoint();

        @Update("ROLLBACK TO SAVEPOINT before_second")
        void rollBackToSavepoint();
    }

    @Configuration(proxyBeanMethods = false)
    static class MyBatisConfiguration {
        @Bean
        SqlSessionFactoryBean sqlSessionFactory(DataSource dataSource) {
            SqlSessionFactoryBean factory = new SqlSessionFactoryBean();
            factory.setDataSource(dataSource);
            return factory;
        }
    }
}
