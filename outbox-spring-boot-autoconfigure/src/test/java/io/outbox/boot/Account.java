package io.outbox.boot;

import io.outbox.OutboxPublisher;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityListeners;
import jakarta.persistence.Id;
import jakarta.persistence.PostUpdate;
import jakarta.persistence.Transient;
import org.springframework.data.domain.AbstractAggregateRoot;

@Entity
@EntityListeners(Account.UpdatePublisher.class)
class Account extends AbstractAggregateRoot<Account> {

    @Id
    long id;

    long balance;

    /** If set, the topic to which the entity callback publishes updates. */
    String note;

    /** If set, the callback modifies the entity, so that a second flush would write it again. */
    @Transient
    boolean modifyAfterUpdate;

    void raiseEvent(Object event) {
        registerEvent(event);
    }

    static class UpdatePublisher {

        private final OutboxPublisher outbox;

        UpdatePublisher(OutboxPublisher outbox) {
            this.outbox = outbox;
        }

        @PostUpdate
        void publishUpdate(Account account) {
            if (account.modifyAfterUpdate) {
                account.balance++;
            }
            if (account.note != null) {
                outbox.publish(account.note, "account", "from the callback");
            }
        }
    }
}
