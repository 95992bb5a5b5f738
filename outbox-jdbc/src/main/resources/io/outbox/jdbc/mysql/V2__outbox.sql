-- Upgrades the schema from version 1 to version 2. Instances that were built for version 1 can keep running.
-- DDL does not roll back here, so every statement can be run again after a failure.
-- outbox_event is never altered: MySQL 8.0.19 refuses that. Debezium must be able to parse all DDL.

SET @outbox_sql_mode = @@session.sql_mode, @@session.sql_mode = 'TRADITIONAL',
    @outbox_sql_notes = @@session.sql_notes, @@session.sql_notes = 0;

DROP PROCEDURE IF EXISTS outbox_add_column;

DELIMITER $$

-- Adds a column unless it exists. Publishers queue behind a pending metadata lock request, so each request is withdrawn
-- after the shortest timeout that MySQL has, and repeated later.
CREATE PROCEDURE outbox_add_column(altered_table varchar(64), column_definition text) SQL SECURITY INVOKER
BEGIN
    DECLARE original_lock_timeout bigint DEFAULT @@session.lock_wait_timeout;
    DECLARE attempt_count integer DEFAULT 0;
    DECLARE timed_out boolean;
    DECLARE EXIT HANDLER FOR SQLEXCEPTION BEGIN
        SET @@session.lock_wait_timeout = original_lock_timeout;
        RESIGNAL;
    END;

    -- Publishers never use outbox_held_key, so that request can wait for the relays' rounds to end.
    SET @@session.lock_wait_timeout = IF(altered_table = 'outbox_held_key', 30, 1),
        @outbox_ddl = concat('ALTER TABLE ', altered_table, ' ADD COLUMN ', column_definition);
    REPEAT
        BEGIN
            -- 1060 is a duplicate column, 1205 a lock wait timeout, and 1213 a deadlock.
            DECLARE EXIT HANDLER FOR 1060 BEGIN END;
            DECLARE EXIT HANDLER FOR 1205, 1213 SET timed_out = true;
            SET timed_out = false, attempt_count = attempt_count + 1;
            PREPARE outbox_ddl FROM @outbox_ddl;
            EXECUTE outbox_ddl;
            DEALLOCATE PREPARE outbox_ddl;
        END;
        IF timed_out AND attempt_count = 60 THEN
            SIGNAL SQLSTATE 'HY000' SET MESSAGE_TEXT =
                'Timed out after 60 attempts waiting for the open transactions that use the outbox tables. End them, and retry';
        ELSEIF timed_out THEN
            DO sleep(4);
        END IF;
    UNTIL NOT timed_out END REPEAT;
    SET @@session.lock_wait_timeout = original_lock_timeout;
END $$

DELIMITER ;

-- The kind follows from the id, because version 1 inserts subscriptions without it.
CALL outbox_add_column('outbox_subscription',
    'kind varbinary(8) GENERATED ALWAYS AS (CASE WHEN id = 0 THEN ''broker'' WHEN id > 0 THEN ''listener'' ELSE ''stage'' END) VIRTUAL');
-- The names that a listener's subscription had before its group was renamed.
CALL outbox_add_column('outbox_subscription', 'previous_names mediumblob');
-- Whether the dead event handlers have been called for the key's first event.
CALL outbox_add_column('outbox_held_key', 'dead_handled boolean NOT NULL DEFAULT false');

-- The settings that all instances share. Null until the first start. A retention of 0 is none, and -1 forever.
CALL outbox_add_column('outbox_info', 'retention_ms bigint');
CALL outbox_add_column('outbox_info', 'inbox_retention_ms bigint');
CALL outbox_add_column('outbox_info', 'takeover_time_ms bigint');

-- The heartbeat of each running relay, and of the terminated ones that were the last to serve a subscription.
CREATE TABLE IF NOT EXISTS outbox_instance (
    id            bigint PRIMARY KEY,
    name          blob NOT NULL,
    -- The ids of the subscriptions that it serves, separated by commas.
    subscriptions mediumblob NOT NULL,
    -- The stored settings that it applies.
    policy        blob NOT NULL,
    -- The name and cause of each outage and stall, separated by zero bytes.
    problems      mediumblob NOT NULL,
    stopped       boolean NOT NULL,
    heartbeat_at  datetime(6) NOT NULL
) ENGINE = InnoDB;

DROP PROCEDURE outbox_add_column;

DROP PROCEDURE IF EXISTS outbox_publish_bytes_with_id;
DROP PROCEDURE IF EXISTS outbox_publish_with_id;

DELIMITER $$

-- outbox_publish_bytes with a caller-chosen id. That procedure cannot be changed to call this one: replacing a procedure
-- drops its grants, and fails the calls that run meanwhile.
CREATE PROCEDURE outbox_publish_bytes_with_id(
    event_id longtext CHARACTER SET utf8mb4,
    event_topic longtext CHARACTER SET utf8mb4, event_key longtext CHARACTER SET utf8mb4, event_payload longblob,
    event_type longtext CHARACTER SET utf8mb4, event_headers longtext CHARACTER SET utf8mb4)
    SQL SECURITY INVOKER
BEGIN
    DECLARE original_insert_id bigint unsigned DEFAULT last_insert_id();
    DECLARE topic_bytes, header_bytes, header_name, header_value longblob;
    DECLARE header_names, header_values, subscription_ids longtext CHARACTER SET utf8mb4;
    DECLARE header_index, min_subscription_id, subscription_count integer DEFAULT 0;
    DECLARE size, max_size bigint;
    DECLARE error_message varchar(128) CHARACTER SET utf8mb4;
    -- A version 7 UUID. It is not event_id, which the caller may repeat.
    DECLARE history_key_digits char(32) CHARACTER SET ascii DEFAULT lower(concat(
        lpad(hex(timestampdiff(MICROSECOND, '1970-01-01', utc_timestamp(3)) DIV 1000), 12, '0'),
        '7', substr(hex(random_bytes(2)), 2), hex(8 + ascii(random_bytes(1)) % 4), substr(hex(random_bytes(8)), 2)));

    IF event_id IS NULL OR length(event_id) <> 36 OR event_id NOT REGEXP '^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$' THEN
        SIGNAL SQLSTATE '22023' SET MESSAGE_TEXT = 'The id must be a UUID of 36 characters.';
    END IF;

    SET topic_bytes = event_topic;
    IF topic_bytes IS NULL OR length(topic_bytes) NOT BETWEEN 1 AND 249 OR topic_bytes IN ('.', '..')
            OR length(topic_bytes) <> char_length(event_topic) OR event_topic REGEXP '[^a-zA-Z0-9._-]' THEN
        SIGNAL SQLSTATE '22023' SET MESSAGE_TEXT =
            'The topic is illegal. Use 1 to 249 of a-z, A-Z, 0-9, ".", "_" and "-", other than "." and "..".';
    END IF;

    IF event_type IS NOT NULL THEN
        SET header_value = event_type;
        SET header_bytes = concat(x'00000004', _binary 'type', unhex(lpad(hex(length(header_value)), 8, '0')), header_value);
    END IF;
    IF event_headers IS NOT NULL THEN
        IF (CASE WHEN json_valid(event_headers) THEN json_type(event_headers) = 'OBJECT' END) IS NOT TRUE THEN
            SIGNAL SQLSTATE '22023' SET MESSAGE_TEXT = 'The headers must be a JSON object, such as {"tenant": "acme"}.';
        END IF;
        SET header_names = json_keys(event_headers), header_values = json_extract(event_headers, '$.*');
        IF json_length(header_names) > 1000 OR json_length(header_names) <> coalesce(json_length(header_values), 0) THEN
            SIGNAL SQLSTATE '22023' SET MESSAGE_TEXT = 'The headers must be a JSON object with at most 1000 names, each used once.';
        END IF;
        WHILE header_index < json_length(header_names) DO
            SET header_name = json_unquote(json_extract(header_names, concat('$[', header_index, ']')));
            SET header_value = IF(json_type(json_extract(header_values, concat('$[', header_index, ']'))) = 'NULL',
                                  NULL, json_unquote(json_extract(header_values, concat('$[', header_index, ']'))));
            IF header_name IN ('id', 'type') THEN
                SIGNAL SQLSTATE '22023' SET MESSAGE_TEXT =
                    'The header names "id" and "type" are reserved for the event id and type. Choose another name.';
            END IF;
            SET header_bytes = concat(coalesce(header_bytes, ''), unhex(lpad(hex(length(header_name)), 8, '0')), header_name,
                    IF(header_value IS NULL, x'FFFFFFFF', concat(unhex(lpad(hex(length(header_value)), 8, '0')), header_value))),
                header_index = header_index + 1;
        END WHILE;
    END IF;

    -- A plain SELECT, which locks nothing.
    SELECT json_arrayagg(s.id), min(s.id), count(*), min(i.max_event_bytes) INTO subscription_ids, min_subscription_id, subscription_count, max_size
    FROM outbox_subscription s, outbox_info i
    WHERE s.topic = topic_bytes OR (find_in_set(topic_bytes, s.local_topics) = 0 AND find_in_set('*', s.local_topics) = 0);
    IF subscription_count = 0 THEN
        SET error_message = concat('The topic ', left(event_topic, 50), ' is local and has no listener. Start one, or remove the local topic.');
        SIGNAL SQLSTATE '55000' SET MESSAGE_TEXT = error_message;
    END IF;

    -- 144 bytes are reserved for the header id and for Kafka's framing.
    SET size = 144 + coalesce(length(event_key), 0) + coalesce(length(header_bytes), 0) + coalesce(length(event_payload), 0);
    -- A driver can double an event's bytes when it sends them back, as in a replay.
    IF size > least(134217728, @@max_allowed_packet DIV 2 - 4096) THEN
        SET error_message = concat('The event has ', size, ' bytes, and the limit is 128 MB or half of max_allowed_packet. Reduce it.');
        SIGNAL SQLSTATE '54000' SET MESSAGE_TEXT = error_message;
    ELSEIF size > max_size AND min_subscription_id = 0 THEN
        SET error_message = concat('The event has ', size, ' bytes, and the limit is ', max_size,
                             '. Reduce it, or raise the relay''s outbox.kafka.max.request.size.');
        SIGNAL SQLSTATE '54000' SET MESSAGE_TEXT = error_message;
    END IF;

    -- One statement either way, so that it is atomic in auto-commit too.
    IF subscription_count = 1 THEN
        INSERT INTO outbox_event (subscription, history_key, id, topic, `key`, headers, payload)
        VALUES (min_subscription_id, unhex(history_key_digits), lower(event_id), topic_bytes, event_key, header_bytes, event_payload);
    ELSE
        INSERT INTO outbox_event (subscription, history_key, id, topic, `key`, headers, payload)
        SELECT t.id, unhex(history_key_digits), lower(event_id), topic_bytes, event_key, header_bytes, event_payload
        FROM json_table(subscription_ids, '$[*]' COLUMNS (id integer PATH '$')) t;
    END IF;
    DO last_insert_id(original_insert_id);
END $$

-- The variant for a text or JSON payload in any character set, which is converted to UTF-8.
CREATE PROCEDURE outbox_publish_with_id(
    event_id longtext CHARACTER SET utf8mb4,
    event_topic longtext CHARACTER SET utf8mb4, event_key longtext CHARACTER SET utf8mb4,
    event_payload longtext CHARACTER SET utf8mb4, event_type longtext CHARACTER SET utf8mb4,
    event_headers longtext CHARACTER SET utf8mb4)
    SQL SECURITY INVOKER
BEGIN
    CALL outbox_publish_bytes_with_id(event_id, event_topic, event_key, event_payload, event_type, event_headers);
END $$

DELIMITER ;

SET @@session.sql_mode = @outbox_sql_mode, @@session.sql_notes = @outbox_sql_notes;

-- Last, since the version says that the upgrade is complete.
UPDATE outbox_info SET version = 2 WHERE singleton = true AND version < 2;
