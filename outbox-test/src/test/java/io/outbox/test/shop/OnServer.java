package io.outbox.test.shop;

import io.outbox.test.AutoConfigureOutbox;
import io.outbox.testservers.Database;
import io.outbox.testservers.TestDatabases;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.DynamicPropertyRegistry;
import org.springframework.test.context.DynamicPropertySource;

@SpringBootTest
@AutoConfigureOutbox
abstract class OnServer extends TesterContract {
    @DynamicPropertySource
    static void registerDatabaseProperties(DynamicPropertyRegistry settings) {
        Database database = TestDatabases.newDatabase();
        settings.add("spring.datasource.url", database::url);
        settings.add("spring.datasource.username", database::user);
        settings.add("spring.datasource.password", database::password);
    }
}
