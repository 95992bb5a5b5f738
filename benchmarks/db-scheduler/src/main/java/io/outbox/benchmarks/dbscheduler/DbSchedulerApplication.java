package io.outbox.benchmarks.dbscheduler;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.SchedulerClient;
import com.github.kagkarlsson.scheduler.serializer.Serializer;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import io.outbox.benchmarks.node.CounterUpdate;
import io.outbox.benchmarks.node.Event;
import io.outbox.benchmarks.node.OrderService;
import io.outbox.benchmarks.node.Relay;
import io.outbox.benchmarks.node.RemoteService;
import io.outbox.benchmarks.node.SpringOrderService;
import java.time.Duration;
import java.time.Instant;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Profile;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

@SpringBootApplication
class DbSchedulerApplication {
    /** Cheaper than its default, which is Java's serialisation. */
    private static final Serializer TEXT = new Serializer() {
        @Override
        public byte[] serialize(Object data) {
            return data.toString().getBytes(UTF_8);
        }

        @Override
        public <T> T deserialize(Class<T> type, byte[] bytes) {
            return type.cast(new String(bytes, UTF_8));
        }
    };

    @Bean
    @Profile(RemoteService.PROFILE)
    OneTimeTask<String> remoteTask() {
        return Tasks.oneTime("remote", String.class)
                .execute((instance, _) -> RemoteService.sendEvent(instance.getData()));
    }

    @Bean
    @Profile("!" + RemoteService.PROFILE)
    OneTimeTask<String> counterTask(JdbcTemplate jdbc) {
        return Tasks.oneTime("count", String.class).execute((instance, _) -> {
            String key = instance.getId().substring(instance.getId().indexOf(' ') + 1);
            jdbc.update(CounterUpdate.UPDATE, CounterUpdate.toArguments(key, instance.getData()));
        });
    }

    @Bean
    OrderService orderService(
            TransactionTemplate transactions, JdbcTemplate jdbc, DataSource dataSource, OneTimeTask<String> task) {
        SchedulerClient client = SchedulerClient.Builder.create(new TransactionAwareDataSourceProxy(dataSource), task)
                .serializer(TEXT)
                .build();
        return new SpringOrderService(
                transactions,
                jdbc,
                events -> client.scheduleBatch(
                        events.stream()
                                .<TaskInstance<?>>map(
                                        it -> task.instance(Event.generateId() + " " + it.key(), it.payload()))
                                .toList(),
                        Instant.now()));
    }

    @Bean
    Relay relay(DataSource dataSource, OneTimeTask<String> task, Environment settings) {
        return new Relay() {
            private @Nullable Scheduler scheduler;

            // A stopped scheduler cannot start again.
            @Override
            public Instant startRelay() {
                scheduler = Scheduler.create(dataSource, task)
                        .serializer(TEXT)
                        .threads(settings.getRequiredProperty("scheduler.threads", Integer.class))
                        .pollingInterval(Duration.ofMillis(100))
                        .pollUsingLockAndFetch(
                                settings.getRequiredProperty("scheduler.lower-limit", Double.class),
                                settings.getRequiredProperty("scheduler.upper-limit", Double.class))
                        .build();
                Instant start = Instant.now();
                scheduler.start();
                return start;
            }

            @Override
            public void stopRelay() {
                if (scheduler != null) {
                    scheduler.stop();
                    scheduler = null;
                }
            }
        };
    }
}
