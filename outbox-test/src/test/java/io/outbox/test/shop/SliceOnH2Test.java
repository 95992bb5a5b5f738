package io.outbox.test.shop;

import io.outbox.test.AutoConfigureOutbox;
import org.springframework.boot.data.jpa.test.autoconfigure.DataJpaTest;
import org.springframework.context.annotation.Import;

@DataJpaTest(showSql = false)
@AutoConfigureOutbox
@Import({Purchases.class, Billing.class})
class SliceOnH2Test extends TesterContract {
    @Override
    boolean hasTransaction() {
        return true;
    }
}
