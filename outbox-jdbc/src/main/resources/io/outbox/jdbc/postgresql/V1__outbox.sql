-- The outbox's schema for PostgreSQL 15 and later. Outbox runs this itself unless outbox.schema.migrate=false.
-- To use another schema, replace its name throughout and set outbox.schema.name to match.

-- CREATE SCHEMA IF NOT EXISTS would need the right to create schemas even where this one exists.
DO $$
BEGIN
    IF to_regnamespace('io_outbox') IS NULL THEN
        CREATE SCHEMA io_outbox;
    END IF;
END $$;

CREATE TABLE io_outbox.outbox_info (
    singleton       boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    version         integer NOT NULL,
    -- A library that was built for this schema version, or a later one, can use the schema.
    usable_from     integer NOT NULL,
    -- outbox.name of the first process that started.
    name            text,
    -- The size limit of the relay that started last, for outbox_publish. Until then, Kafka's default.
    max_event_bytes integer NOT NULL DEFAULT 1048576
);
INSERT INTO io_outbox.outbox_info (version, usable_from) VALUES (1, 1);

-- The broker has the id 0, listeners have higher ones, and the stages of capture lower ones.
CREATE TABLE io_outbox.outbox_subscription (
    id           integer PRIMARY KEY,
    -- Null once it is removed. The row stays, since an open transaction can still add events that must be swept away.
    name         text UNIQUE,
    -- A listener's.
    topic        text,
    -- The broker gets every topic but these. They are here, and not in a table, so that publishing reads only one.
    local_topics text[]
);
INSERT INTO io_outbox.outbox_subscription VALUES (0, 'broker', NULL, '{}');

-- Whoever has locked a lane's row is alone in reading or changing that lane's queued and held events.
CREATE TABLE io_outbox.outbox_lane (
    subscription integer NOT NULL REFERENCES io_outbox.outbox_subscription,
    lane         integer NOT NULL,
    paused       boolean NOT NULL DEFAULT false,
    PRIMARY KEY (subscription, lane)
);
INSERT INTO io_outbox.outbox_lane SELECT 0, generate_series(0, 15);

-- What each subscription has delivered, to show rates. Relays add to it at most once a second, outside their rounds.
CREATE TABLE io_outbox.outbox_tally (
    subscription integer     PRIMARY KEY,
    delivered    bigint      NOT NULL DEFAULT 0,
    delivered_at timestamptz NOT NULL DEFAULT statement_timestamp()
);

-- With a larger cache, positions would not follow the order in which they were drawn.
-- Draw them only in a statement that inserts into outbox_event: the relay's floors rely on that table's lock.
CREATE SEQUENCE io_outbox.outbox_position CACHE 1;

-- The queue. It has no foreign key, which would make publishers wait for a lane's lock.
CREATE TABLE io_outbox.outbox_event (
    subscription integer     NOT NULL,
    lane         integer     NOT NULL,
    position     bigint      NOT NULL,
    published_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    id           text        NOT NULL,
    topic        text        NOT NULL,
    key          bytea,
    -- For each header: a 4-byte length, the name, a 4-byte length (-1 for null) and the value.
    -- Unless one of them is named id, the column id is sent as that header.
    headers      bytea,
    payload      bytea,
    partition    integer,
    timestamp_ms bigint,
    -- True if the event is in history already.
    replayed     boolean,
    PRIMARY KEY (subscription, lane, position)
) WITH (
    -- Vacuum by the number of deleted rows, however large the backlog is, and without pauses.
    autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, autovacuum_vacuum_cost_delay = 0,
    toast.autovacuum_vacuum_scale_factor = 0, toast.autovacuum_vacuum_threshold = 10000,
    toast.autovacuum_vacuum_cost_delay = 0,
    -- Truncating takes a lock that would stop publishers. The space is used again instead.
    vacuum_truncate = false, toast.vacuum_truncate = false
);

DO $$
BEGIN
    ALTER TABLE io_outbox.outbox_event ALTER payload SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN
    -- The built-in compression takes longer than writing the bytes.
    ALTER TABLE io_outbox.outbox_event ALTER payload SET STORAGE EXTERNAL;
END $$;

-- Events that failed, and the later events of their keys.
CREATE TABLE io_outbox.outbox_held (
    LIKE io_outbox.outbox_event INCLUDING COMPRESSION INCLUDING STORAGE,
    key_digest bytea  NOT NULL,
    -- The order within a key. By position, a late commit could get ahead of an event that has already been tried.
    arrival    bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (subscription, key_digest, arrival)
);

-- One row for each key that has held events, with the state of the first: its head.
CREATE TABLE io_outbox.outbox_held_key (
    subscription integer NOT NULL,
    lane         integer NOT NULL,
    key_digest   bytea   NOT NULL,
    number       bigint  GENERATED ALWAYS AS IDENTITY,
    head_id      text    NOT NULL,
    -- None of the key's events arrived before this, so reads need not walk over the deleted ones.
    from_arrival bigint  NOT NULL DEFAULT 0,
    attempts     integer NOT NULL,
    -- Failures that cost no attempt.
    waits        integer NOT NULL,
    error        text,
    -- Null when the head is dead.
    next_try     timestamptz,
    PRIMARY KEY (subscription, key_digest)
);
-- The condition keeps it from queries that name no lane. A plan made for an empty table would search it for a key.
CREATE INDEX outbox_held_key_due ON io_outbox.outbox_held_key (subscription, lane, next_try) WHERE lane IS NOT NULL;
CREATE INDEX outbox_held_key_page ON io_outbox.outbox_held_key (number);
CREATE INDEX outbox_held_key_head ON io_outbox.outbox_held_key (head_id);

-- Delivered events, while outbox.retention keeps them: one row for each, whatever its subscriptions.
CREATE TABLE io_outbox.outbox_history (
    LIKE io_outbox.outbox_event INCLUDING COMPRESSION INCLUDING STORAGE,
    processed_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    -- The time keeps events apart even if the sequence is ever set back.
    PRIMARY KEY (position, published_at)
);
ALTER TABLE io_outbox.outbox_history DROP subscription, DROP lane, DROP replayed;
CREATE INDEX outbox_history_age ON io_outbox.outbox_history (processed_at);

-- Events that enter the queue when they are due.
CREATE TABLE io_outbox.outbox_delayed (
    LIKE io_outbox.outbox_event INCLUDING COMPRESSION INCLUDING STORAGE,
    due_at timestamptz NOT NULL,
    number bigint GENERATED ALWAYS AS IDENTITY,
    PRIMARY KEY (id)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_truncate = false);
ALTER TABLE io_outbox.outbox_delayed DROP subscription, DROP lane, DROP position, DROP published_at, DROP replayed;
CREATE INDEX outbox_delayed_due ON io_outbox.outbox_delayed (due_at, number);

-- The ids for which each consumer has done its work.
CREATE TABLE io_outbox.outbox_inbox (
    consumer     bytea       NOT NULL,
    id           bytea       NOT NULL,
    processed_at timestamptz NOT NULL DEFAULT statement_timestamp(),
    PRIMARY KEY (consumer, id)
);
CREATE INDEX outbox_inbox_age ON io_outbox.outbox_inbox (processed_at);

-- One row for each captured table, polled source and router.
CREATE TABLE io_outbox.outbox_capture (
    kind     text NOT NULL,
    name     text NOT NULL,
    settings text,
    progress text,
    PRIMARY KEY (kind, name)
);

-- What a source that is polled by hash looked like when it was last read.
CREATE TABLE io_outbox.outbox_row_hash (
    source     text  NOT NULL,
    key_digest bytea NOT NULL,
    row_key    bytea NOT NULL,
    row_hash   bytea NOT NULL,
    PRIMARY KEY (source, key_digest)
);

-- Whether a subscription gets a topic. The planner puts the expression in place of the call.
CREATE FUNCTION io_outbox.outbox_takes(listened text, local_topics text[], topic text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN listened = topic OR NOT (topic = ANY (local_topics) OR '*' = ANY (local_topics));

-- Stands in for the subscription of an event that has none, which must not be dropped in silence.
CREATE FUNCTION io_outbox.outbox_dead_end(topic text) RETURNS integer LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format(
        'The topic %s is local and has no listener. Start one, or remove the local topic.', topic);
END $$;

-- SHA-256 gives the same lane on every server version and processor. Events without a key take turns.
CREATE FUNCTION io_outbox.outbox_lane_of(key bytea, "position" bigint) RETURNS integer
    LANGUAGE sql IMMUTABLE
    RETURN coalesce(get_byte(sha256(key), 0) % 16, ("position" % 16)::integer);

-- Stands for a topic and key of any length in an index. An event without a key is a key of its own.
CREATE FUNCTION io_outbox.outbox_key_digest(topic text, key bytea, id text, "position" bigint) RETURNS bytea
    LANGUAGE sql STABLE
    RETURN sha256(convert_to(topic, 'UTF8')
        || coalesce(int2send(0::smallint) || key, int2send(1::smallint) || int8send("position") || convert_to(id, 'UTF8')));

-- Publishes one event in the caller's transaction, and returns its id.
CREATE FUNCTION io_outbox.outbox_publish(topic text, key text, payload bytea, type text DEFAULT NULL, headers jsonb DEFAULT NULL)
    RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    -- Version 7: the time in milliseconds, then random bits.
    event_id uuid := encode(set_bit(set_bit(overlay(uuid_send(gen_random_uuid())
        PLACING substring(int8send((extract(epoch FROM clock_timestamp()) * 1000)::bigint) FROM 3) FROM 1 FOR 6),
        52, 1), 53, 1), 'hex');
    key_bytes bytea := convert_to(key, 'UTF8');
    header_bytes bytea;
    size bigint;
    max_size integer;
BEGIN
    IF topic IS NULL OR topic !~ '^[a-zA-Z0-9._-]+$' OR length(topic) > 249 OR topic IN ('.', '..') THEN
        RAISE invalid_parameter_value USING MESSAGE = format(
            'The topic %L is illegal. Use 1 to 249 of a-z, A-Z, 0-9, ".", "_" and "-", other than "." and "..".', topic);
    END IF;
    IF type IS NOT NULL OR headers IS NOT NULL THEN
        IF jsonb_typeof(headers) <> 'object' THEN
            RAISE invalid_parameter_value USING MESSAGE = 'The headers must be a JSON object, such as {"tenant": "acme"}.';
        END IF;
        IF headers ?| ARRAY['id', 'type'] THEN
            RAISE invalid_parameter_value USING MESSAGE =
                'The header names "id" and "type" are reserved for the event''s own. Choose another name, or pass the argument type.';
        END IF;
        SELECT string_agg(int4send(length(h.name)) || h.name || coalesce(int4send(length(h.value)) || h.value, int4send(-1)), '')
        INTO header_bytes
        FROM (SELECT 'type'::bytea, convert_to(type, 'UTF8') WHERE type IS NOT NULL
              UNION ALL
              SELECT convert_to(j.key, 'UTF8'), convert_to(j.value, 'UTF8') FROM jsonb_each_text(headers) j) h (name, value);
    END IF;
    -- 144 bytes are room for the header id and for Kafka's framing.
    size := 144::bigint + coalesce(length(key_bytes), 0) + coalesce(length(header_bytes), 0) + coalesce(length(payload), 0);
    -- Looking the limit up costs a quarter of the call. A relay whose limit is even lower holds the event instead.
    IF size > 1024 THEN
        IF size > 134217728 THEN
            RAISE program_limit_exceeded USING MESSAGE = format(
                'The event for %s has %s bytes, and the outbox stores at most 134217728. Send less.', topic, size);
        END IF;
        SELECT i.max_event_bytes INTO max_size FROM io_outbox.outbox_info i, io_outbox.outbox_subscription s
        WHERE s.id = 0 AND io_outbox.outbox_takes(s.topic, s.local_topics, outbox_publish.topic);
        IF size > max_size THEN
            RAISE program_limit_exceeded USING MESSAGE = format(
                'The event for %s has %s bytes, and the limit is %s. Send less, or raise the relay''s outbox.kafka.max.request.size.',
                topic, size, max_size);
        END IF;
    END IF;

    WITH drawn AS MATERIALIZED (SELECT nextval('io_outbox.outbox_position') AS position, topic)
    INSERT INTO io_outbox.outbox_event (subscription, lane, position, id, topic, key, headers, payload)
    SELECT coalesce(s.id, io_outbox.outbox_dead_end(d.topic)), io_outbox.outbox_lane_of(key_bytes, d.position), d.position,
           event_id, d.topic, key_bytes, header_bytes, payload
    FROM drawn d LEFT JOIN io_outbox.outbox_subscription s ON io_outbox.outbox_takes(s.topic, s.local_topics, d.topic);
    RETURN event_id;
END $$;

CREATE FUNCTION io_outbox.outbox_publish(topic text, key text, payload text, type text DEFAULT NULL, headers jsonb DEFAULT NULL)
    RETURNS uuid LANGUAGE sql
    RETURN io_outbox.outbox_publish(topic, key, convert_to(payload, 'UTF8'), type, headers);

CREATE FUNCTION io_outbox.outbox_publish(topic text, key text, payload json, type text DEFAULT NULL, headers jsonb DEFAULT NULL)
    RETURNS uuid LANGUAGE sql
    RETURN io_outbox.outbox_publish(topic, key, payload::text, type, headers);

CREATE FUNCTION io_outbox.outbox_publish(topic text, key text, payload jsonb, type text DEFAULT NULL, headers jsonb DEFAULT NULL)
    RETURNS uuid LANGUAGE sql
    RETURN io_outbox.outbox_publish(topic, key, payload::text, type, headers);

-- A row as JSON, whatever the writer's settings. This runs with the writer's rights, because to_json calls the casts of
-- users' types.
CREATE FUNCTION io_outbox.outbox_image(image anyelement, left_out text[]) RETURNS json
    LANGUAGE plpgsql STABLE
    SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET extra_float_digits = 1
    SET bytea_output = 'hex' AS $$
BEGIN
    IF pg_catalog.cardinality(left_out) > 0 THEN
        BEGIN
            -- As a plain expression, this would keep the table's columns until the commit, even across an ALTER TABLE.
            RETURN (SELECT pg_catalog.to_json(pg_catalog.json_populate_record(image, pg_catalog.json_object(
                left_out, pg_catalog.array_fill(NULL::text, ARRAY[pg_catalog.cardinality(left_out)])))));
        EXCEPTION WHEN not_null_violation OR check_violation THEN
            -- A domain forbids null. This way is second best, since it sorts the keys of JSON columns.
            RETURN pg_catalog.jsonb_delete(pg_catalog.to_jsonb(image), VARIADIC left_out);
        END;
    END IF;
    RETURN pg_catalog.to_json(image);
END $$;

-- Queues a raw change for a stage, and returns false. Writers need no rights for it, and without USAGE on this schema they
-- can reach it only through a trigger. Setting search_path would slow every write, so it uses no operator and no name
-- without a schema.
CREATE FUNCTION io_outbox.outbox_record(stage integer, topic text, key text, head text, before json, after json)
    RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    key_bytes pg_catalog.bytea := pg_catalog.convert_to(coalesce(key, topic), 'UTF8');
    lane integer := io_outbox.outbox_lane_of(key_bytes, 0);
    change pg_catalog.bytea := pg_catalog.convert_to(pg_catalog.concat(
        head, pg_catalog.float8mul(pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()), 1000000)::bigint, ',',
        pg_catalog.pg_current_xact_id(), ',', coalesce(before, 'null'), ',', coalesce(after, 'null'), ']'), 'UTF8');
BEGIN
    INSERT INTO io_outbox.outbox_event (subscription, lane, position, id, topic, key, payload)
    VALUES (least(stage, -1), lane, pg_catalog.nextval('io_outbox.outbox_position'),
            pg_catalog.currval('io_outbox.outbox_position'), topic, key_bytes, change);
    RETURN false;
END $$;

-- The body of capture's triggers. Its arguments are the stage, topic, table as JSON, left-out columns, and how to record TRUNCATE.
CREATE FUNCTION io_outbox.outbox_fired() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stage integer := TG_ARGV[0];
    head text := '[' || TG_ARGV[2] || ',';
    same_key text;
    image json;
BEGIN
    IF TG_OP <> 'TRUNCATE' THEN
        -- Under a deferrable primary key, another row can have taken the key before this one gave it up. The delete would
        -- then be the key's last event, so that row is stated again.
        SELECT format('(%s) AND (%s) IS NOT TRUE', string_agg(format('t.%I = ($2).%1$I', a.attname), ' AND '),
                      string_agg(format('($2).%I = ($3).%1$I', a.attname), ' AND '))
        INTO same_key
        FROM pg_constraint c JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
        WHERE c.conrelid = TG_RELID AND c.contype = 'p' HAVING count(*) > 0;
        IF same_key IS NOT NULL THEN
            FOR image IN EXECUTE format('SELECT io_outbox.outbox_image(t.*, $1) FROM ONLY %s t WHERE %s FOR SHARE',
                                        TG_RELID::regclass, same_key) USING TG_ARGV[3]::text[], OLD, NEW LOOP
                PERFORM io_outbox.outbox_record(stage, TG_ARGV[1], NULL, head || '"u",', image, image);
            END LOOP;
        END IF;
    ELSIF TG_ARGV[4] = 'event' THEN
        -- The event has no key, so a fence on each side keeps it in its place.
        PERFORM io_outbox.outbox_record(stage, TG_ARGV[1], NULL, head || to_json(operation) || ',', NULL, NULL)
        FROM unnest('{f,t,f}'::text[]) operation;
    ELSIF TG_ARGV[4] = 'deletes' OR pg_partition_root(TG_RELID) IS NOT NULL THEN
        EXECUTE format('SELECT count(io_outbox.outbox_record($1, $2, NULL, $3, io_outbox.outbox_image(t.*, $4), NULL))'
                       ' FROM ONLY %s t', TG_RELID::regclass)
        USING stage, TG_ARGV[1], head || '"d",', TG_ARGV[3]::text[];
    END IF;
    RETURN NULL;
END $$;

GRANT EXECUTE ON FUNCTION io_outbox.outbox_image, io_outbox.outbox_record TO PUBLIC;
REVOKE EXECUTE ON FUNCTION io_outbox.outbox_fired FROM PUBLIC;
