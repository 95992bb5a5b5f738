-- The outbox's schema for MySQL 8.0 and MariaDB 10.11 and later, in the current database. Outbox runs this itself unless
-- outbox.schema.migrate=false. DDL does not roll back here, so the script can be run again after a failure.
-- Text is stored as UTF-8 in binary columns, which no collation or connection can change. Times are in UTC.
-- A running Debezium parses this DDL from the binary log, and stops at what it does not know, such as a TIMESTAMP literal.
-- There are no stored functions: with a binary log, creating one needs the SUPER privilege.

-- A routine keeps the mode in which it was created. The notes would only say what does not exist yet.
SET @outbox_sql_mode = @@session.sql_mode, @@session.sql_mode = 'TRADITIONAL',
    @outbox_sql_notes = @@session.sql_notes, @@session.sql_notes = 0;

CREATE TABLE IF NOT EXISTS outbox_info (
    singleton       boolean NOT NULL DEFAULT true PRIMARY KEY,
    version         integer NOT NULL,
    -- A library that was built for this schema version, or a later one, can use the schema.
    usable_from     integer NOT NULL,
    -- outbox.name of the first process that started.
    name            blob,
    -- The size limit of the relay that started last, for outbox_publish. Until then, Kafka's default.
    max_event_bytes integer NOT NULL DEFAULT 1048576
) ENGINE = InnoDB;

-- Changes to subscriptions, the release of delayed events and replays take turns by this row. Publishers never read it.
CREATE TABLE IF NOT EXISTS outbox_lock (singleton boolean NOT NULL PRIMARY KEY) ENGINE = InnoDB;
INSERT IGNORE INTO outbox_lock VALUES (true);

-- The broker has the id 0, listeners have higher ones, and the stages of capture lower ones.
CREATE TABLE IF NOT EXISTS outbox_subscription (
    id           integer NOT NULL PRIMARY KEY,
    -- Null once it is removed. The row stays, since an open transaction can still add events that must be swept away.
    name         varbinary(4000),
    -- A listener's.
    topic        varbinary(249),
    -- The broker gets every topic but these, which are separated by commas.
    local_topics mediumblob
) ENGINE = InnoDB;
INSERT IGNORE INTO outbox_subscription VALUES (0, 'broker', NULL, '');

-- Whoever has locked a lane's row is alone in reading or changing that lane's queued and held events.
CREATE TABLE IF NOT EXISTS outbox_lane (
    subscription integer NOT NULL,
    lane         integer NOT NULL,
    paused       boolean NOT NULL DEFAULT false,
    PRIMARY KEY (subscription, lane)
) ENGINE = InnoDB;
INSERT IGNORE INTO outbox_lane (subscription, lane) VALUES
    (0, 0), (0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (0, 6), (0, 7),
    (0, 8), (0, 9), (0, 10), (0, 11), (0, 12), (0, 13), (0, 14), (0, 15);

-- What each subscription has delivered, to show rates. Relays add to it at most once a second, outside their rounds.
CREATE TABLE IF NOT EXISTS outbox_tally (
    subscription integer     NOT NULL PRIMARY KEY,
    delivered    bigint      NOT NULL,
    delivered_at datetime(6) NOT NULL
) ENGINE = InnoDB;

-- The queue. Insert with VALUES: INSERT ... SELECT locks what it reads, and on MariaDB keeps other publishers waiting.
CREATE TABLE IF NOT EXISTS outbox_event (
    subscription integer        NOT NULL,
    position     bigint         NOT NULL AUTO_INCREMENT,
    published_at datetime(6)    NOT NULL DEFAULT (utc_timestamp(6)),
    -- What the rows of one event share, and its key in history. Null if it is there already, or is not to be kept.
    history_key  varbinary(16),
    id           blob           NOT NULL,
    topic        varbinary(1000) NOT NULL,
    `key`        longblob,
    -- For each header: a 4-byte length, the name, a 4-byte length (-1 for null) and the value.
    -- Unless one of them is named id, the column id is sent as that header.
    headers      longblob,
    payload      longblob,
    `partition`  integer,
    timestamp_ms bigint,
    size         integer AS (coalesce(length(`key`), 0) + coalesce(length(headers), 0) + coalesce(length(payload), 0)) STORED,
    -- Events without a key are spread by their ids.
    lane         integer        NOT NULL DEFAULT (ascii(unhex(sha2(coalesce(`key`, id), 256))) % 16),
    PRIMARY KEY (subscription, lane, position),
    -- Only because AUTO_INCREMENT needs it.
    KEY outbox_event_position (position)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Events that failed, and the later events of their keys.
CREATE TABLE IF NOT EXISTS outbox_held (
    subscription integer        NOT NULL,
    -- Stands for a topic and key of any length. An event without a key is a key of its own.
    key_digest   binary(32)     NOT NULL,
    -- The order within a key. By position, a late commit could get ahead of an event that has already been tried.
    arrival      bigint         NOT NULL,
    lane         integer        NOT NULL,
    position     bigint         NOT NULL,
    published_at datetime(6)    NOT NULL,
    history_key  varbinary(16),
    id           blob           NOT NULL,
    topic        varbinary(1000) NOT NULL,
    `key`        longblob,
    headers      longblob,
    payload      longblob,
    `partition`  integer,
    timestamp_ms bigint,
    size         integer AS (coalesce(length(`key`), 0) + coalesce(length(headers), 0) + coalesce(length(payload), 0)) STORED,
    PRIMARY KEY (subscription, key_digest, arrival),
    KEY outbox_held_arrival (arrival)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- One row for each key that has held events, with the state of the first: its head.
CREATE TABLE IF NOT EXISTS outbox_held_key (
    subscription integer    NOT NULL,
    lane         integer    NOT NULL,
    key_digest   binary(32) NOT NULL,
    number       bigint     NOT NULL AUTO_INCREMENT,
    head_id      blob       NOT NULL,
    -- The head's.
    from_arrival bigint     NOT NULL,
    attempts     integer    NOT NULL,
    -- Failures that cost no attempt.
    waits        integer    NOT NULL,
    error        mediumblob,
    -- Null when the head is dead.
    next_try     datetime(6),
    -- Keeps the dead apart in the index, so that a lane's first other key tells whether any is due.
    dead         boolean AS (next_try IS NULL) STORED,
    PRIMARY KEY (subscription, key_digest),
    KEY outbox_held_key_due (subscription, lane, dead, next_try),
    KEY outbox_held_key_page (number),
    KEY outbox_held_key_head (head_id(100))
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Delivered events, while outbox.retention keeps them: one row for each, whatever its subscriptions.
CREATE TABLE IF NOT EXISTS outbox_history (
    history_key  varbinary(16)  NOT NULL PRIMARY KEY,
    position     bigint         NOT NULL,
    published_at datetime(6)    NOT NULL,
    id           blob           NOT NULL,
    topic        varbinary(1000) NOT NULL,
    `key`        longblob,
    headers      longblob,
    payload      longblob,
    `partition`  integer,
    timestamp_ms bigint,
    size         integer AS (coalesce(length(`key`), 0) + coalesce(length(headers), 0) + coalesce(length(payload), 0)) STORED,
    processed_at datetime(6)    NOT NULL DEFAULT (utc_timestamp(6)),
    KEY outbox_history_position (position),
    KEY outbox_history_age (processed_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- Events that enter the queue when they are due.
CREATE TABLE IF NOT EXISTS outbox_delayed (
    id           varbinary(255) NOT NULL PRIMARY KEY,
    topic        varbinary(1000) NOT NULL,
    `key`        longblob,
    headers      longblob,
    payload      longblob,
    `partition`  integer,
    timestamp_ms bigint,
    size         integer AS (coalesce(length(`key`), 0) + coalesce(length(headers), 0) + coalesce(length(payload), 0)) STORED,
    due_at       datetime(6)    NOT NULL,
    number       bigint         NOT NULL AUTO_INCREMENT,
    KEY outbox_delayed_due (due_at, number),
    KEY outbox_delayed_number (number)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- The ids for which each consumer has done its work.
CREATE TABLE IF NOT EXISTS outbox_inbox (
    consumer     varbinary(1024) NOT NULL,
    id           varbinary(2000) NOT NULL,
    -- Lets a statement tell its own rows from those that were there.
    noted_by     bigint          NOT NULL DEFAULT 0,
    processed_at datetime(6)     NOT NULL DEFAULT (utc_timestamp(6)),
    PRIMARY KEY (consumer, id),
    KEY outbox_inbox_age (processed_at)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC;

-- One row for each captured table, polled source and router.
CREATE TABLE IF NOT EXISTS outbox_capture (
    kind     varchar(32)  NOT NULL,
    name     varchar(512) NOT NULL,
    settings longtext,
    progress longtext,
    PRIMARY KEY (kind, name)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

-- What a source that is polled by hash looked like when it was last read.
CREATE TABLE IF NOT EXISTS outbox_row_hash (
    source     varchar(512)  NOT NULL,
    key_digest varbinary(64) NOT NULL,
    row_key    longblob      NOT NULL,
    row_hash   varbinary(64) NOT NULL,
    PRIMARY KEY (source, key_digest)
) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

DROP PROCEDURE IF EXISTS outbox_publish_bytes;
DROP PROCEDURE IF EXISTS outbox_publish;

DELIMITER $$

-- Publishes one event in the caller's transaction. The headers are a JSON object, or null.
CREATE PROCEDURE outbox_publish_bytes(
    event_topic longtext CHARACTER SET utf8mb4, event_key longtext CHARACTER SET utf8mb4, event_payload longblob,
    event_type longtext CHARACTER SET utf8mb4, event_headers longtext CHARACTER SET utf8mb4,
    OUT event_id char(36) CHARACTER SET ascii)
    SQL SECURITY INVOKER
BEGIN
    DECLARE callers_insert_id bigint unsigned DEFAULT last_insert_id();
    DECLARE topic_bytes, header_bytes, header_name, header_value longblob;
    DECLARE header_names, header_values, takers longtext CHARACTER SET utf8mb4;
    DECLARE header_index, first_taker, taker_count integer DEFAULT 0;
    DECLARE size, max_size bigint;
    DECLARE problem varchar(128) CHARACTER SET utf8mb4;
    -- Version 7: the time in milliseconds, then random bits.
    DECLARE id_digits char(32) CHARACTER SET ascii DEFAULT lower(concat(
        lpad(hex(timestampdiff(MICROSECOND, '1970-01-01', utc_timestamp(3)) DIV 1000), 12, '0'),
        '7', substr(hex(random_bytes(2)), 2), hex(8 + ascii(random_bytes(1)) % 4), substr(hex(random_bytes(8)), 2)));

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
                    'The header names "id" and "type" are reserved for the event''s own. Choose another name, or pass the type.';
            END IF;
            SET header_bytes = concat(coalesce(header_bytes, ''), unhex(lpad(hex(length(header_name)), 8, '0')), header_name,
                    IF(header_value IS NULL, x'FFFFFFFF', concat(unhex(lpad(hex(length(header_value)), 8, '0')), header_value))),
                header_index = header_index + 1;
        END WHILE;
    END IF;

    -- A plain SELECT, which locks nothing.
    SELECT json_arrayagg(s.id), min(s.id), count(*), min(i.max_event_bytes) INTO takers, first_taker, taker_count, max_size
    FROM outbox_subscription s, outbox_info i
    WHERE s.topic = topic_bytes OR (find_in_set(topic_bytes, s.local_topics) = 0 AND find_in_set('*', s.local_topics) = 0);
    IF taker_count = 0 THEN
        SET problem = concat('The topic ', left(event_topic, 50), ' is local and has no listener. Start one, or remove the local topic.');
        SIGNAL SQLSTATE '55000' SET MESSAGE_TEXT = problem;
    END IF;

    -- 144 bytes are room for the header id and for Kafka's framing.
    SET size = 144 + coalesce(length(event_key), 0) + coalesce(length(header_bytes), 0) + coalesce(length(event_payload), 0);
    -- A driver can double an event's bytes when it sends them back, as in a replay.
    IF size > least(134217728, @@max_allowed_packet DIV 2 - 4096) THEN
        SET problem = concat('The event has ', size, ' bytes, and the limit is 128 MB or half of max_allowed_packet. Send less.');
        SIGNAL SQLSTATE '54000' SET MESSAGE_TEXT = problem;
    ELSEIF size > max_size AND first_taker = 0 THEN
        SET problem = concat('The event has ', size, ' bytes, and the limit is ', max_size,
                             '. Send less, or raise the relay''s outbox.kafka.max.request.size.');
        SIGNAL SQLSTATE '54000' SET MESSAGE_TEXT = problem;
    END IF;

    SET event_id = insert(insert(insert(insert(id_digits, 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-');
    -- One statement either way, so that it is atomic in auto-commit too.
    IF taker_count = 1 THEN
        INSERT INTO outbox_event (subscription, history_key, id, topic, `key`, headers, payload)
        VALUES (first_taker, unhex(id_digits), event_id, topic_bytes, event_key, header_bytes, event_payload);
    ELSE
        INSERT INTO outbox_event (subscription, history_key, id, topic, `key`, headers, payload)
        SELECT t.id, unhex(id_digits), event_id, topic_bytes, event_key, header_bytes, event_payload
        FROM json_table(takers, '$[*]' COLUMNS (id integer PATH '$')) t;
    END IF;
    DO last_insert_id(callers_insert_id);
END $$

-- The same for a payload of text or JSON in any character set, which goes out as UTF-8.
CREATE PROCEDURE outbox_publish(
    event_topic longtext CHARACTER SET utf8mb4, event_key longtext CHARACTER SET utf8mb4,
    event_payload longtext CHARACTER SET utf8mb4, event_type longtext CHARACTER SET utf8mb4,
    event_headers longtext CHARACTER SET utf8mb4, OUT event_id char(36) CHARACTER SET ascii)
    SQL SECURITY INVOKER
BEGIN
    CALL outbox_publish_bytes(event_topic, event_key, event_payload, event_type, event_headers, event_id);
END $$

DELIMITER ;

SET @@session.sql_mode = @outbox_sql_mode, @@session.sql_notes = @outbox_sql_notes;

-- Last, since this row says that the schema is complete.
INSERT IGNORE INTO outbox_info (version, usable_from) VALUES (1, 1);
