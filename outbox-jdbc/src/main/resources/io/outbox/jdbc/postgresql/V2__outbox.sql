-- Upgrades the schema from version 1 to version 2. Instances that were built for version 1 can keep running.
-- No table is rewritten: a transaction with an older snapshot would see a rewritten table as empty.

-- The kind follows from the id, because version 1 inserts subscriptions without it.
-- A generated column would rewrite the table.
CREATE OR REPLACE FUNCTION io_outbox.outbox_set_subscription_kind() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.kind := CASE WHEN NEW.id = 0 THEN 'broker' WHEN NEW.id > 0 THEN 'listener' ELSE 'stage' END;
    RETURN NEW;
END $$;

-- The heartbeat of each running relay, and of the terminated ones that were the last to serve a subscription.
CREATE TABLE io_outbox.outbox_instance (
    id            bigint PRIMARY KEY,
    name          bytea NOT NULL,
    -- The ids of the subscriptions that it serves, separated by commas.
    subscriptions text NOT NULL,
    -- The stored settings that it applies.
    policy        text NOT NULL,
    -- The name and cause of each outage and stall, separated by zero bytes.
    problems      bytea NOT NULL,
    stopped       boolean NOT NULL,
    heartbeat_at  timestamptz NOT NULL
);

-- Every change to an existing table belongs in this block, which holds the locks until its transaction ends.
DO $$
DECLARE
    original_lock_timeout text := current_setting('lock_timeout');
    deadline timestamptz := clock_timestamp() + interval '5 minutes';
BEGIN
    LOOP
        BEGIN
            -- Only relays use this table, so the request can wait for their rounds to end.
            PERFORM set_config('lock_timeout', '30s', true);
            LOCK io_outbox.outbox_held_key;
            -- Publishers queue behind a pending request for these, so it is withdrawn after 50 ms and repeated later.
            PERFORM set_config('lock_timeout', '50ms', true);
            LOCK io_outbox.outbox_info, io_outbox.outbox_subscription;
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > deadline THEN
                RAISE lock_not_available USING MESSAGE =
                    'Timed out after 5 minutes waiting for the open transactions that use the outbox tables. End them, and retry';
            END IF;
            PERFORM pg_sleep(0.5);
        END;
    END LOOP;
    PERFORM set_config('lock_timeout', original_lock_timeout, true);

    -- The settings that all instances share. Null until the first start. A retention of 0 is none, and -1 forever.
    ALTER TABLE io_outbox.outbox_info ADD retention_ms bigint, ADD inbox_retention_ms bigint, ADD takeover_time_ms bigint;
    -- Incremented when rows are added below the relays' low watermarks, which resets them.
    ALTER TABLE io_outbox.outbox_info ADD scan_epoch bigint NOT NULL DEFAULT 0;

    -- broker, listener or stage.
    ALTER TABLE io_outbox.outbox_subscription ADD kind text NOT NULL DEFAULT 'listener';
    CREATE TRIGGER outbox_set_kind BEFORE INSERT OR UPDATE OF kind ON io_outbox.outbox_subscription
        FOR EACH ROW EXECUTE FUNCTION io_outbox.outbox_set_subscription_kind();
    UPDATE io_outbox.outbox_subscription SET kind = DEFAULT;

    -- The names that a listener's subscription had before its group was renamed.
    ALTER TABLE io_outbox.outbox_subscription ADD previous_names text;
    -- Whether the dead event handlers have been called for the key's first event.
    ALTER TABLE io_outbox.outbox_held_key ADD dead_handled boolean NOT NULL DEFAULT false;
END $$;

-- lastval() returns the session's last value of any sequence, so allocating a position would replace the id that the
-- application has just generated. This sequence has no other use than to restore that value.
CREATE UNLOGGED SEQUENCE io_outbox.outbox_lastval MINVALUE -9223372036854775808 CYCLE;
GRANT USAGE, UPDATE ON SEQUENCE io_outbox.outbox_lastval TO PUBLIC;

-- Returns 0 if the caller has no lastval(), because that state cannot be restored.
CREATE FUNCTION io_outbox.outbox_read_lastval() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN pg_catalog.lastval();
EXCEPTION WHEN object_not_in_prerequisite_state OR insufficient_privilege THEN
    RETURN 0;
END $$;

-- nextval makes it the session's last sequence, and setval then replaces the session's value of it.
CREATE FUNCTION io_outbox.outbox_restore_lastval(previous bigint) RETURNS bigint LANGUAGE sql
    RETURN CASE WHEN nextval('io_outbox.outbox_lastval') IS NOT NULL THEN setval('io_outbox.outbox_lastval', previous) END;

-- Allocates a position without changing lastval(). Call it only in a statement that inserts into outbox_event.
CREATE FUNCTION io_outbox.outbox_allocate_position() RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    previous bigint := io_outbox.outbox_read_lastval();
    allocated bigint := pg_catalog.nextval('io_outbox.outbox_position');
BEGIN
    previous := io_outbox.outbox_restore_lastval(previous);
    RETURN allocated;
END $$;

GRANT EXECUTE ON FUNCTION io_outbox.outbox_read_lastval, io_outbox.outbox_restore_lastval TO PUBLIC;

-- outbox_publish with a caller-chosen id; null generates one. An overload would make existing calls ambiguous.
CREATE FUNCTION io_outbox.outbox_publish_with_id(
        id uuid, topic text, key text, payload bytea, type text DEFAULT NULL, headers jsonb DEFAULT NULL)
    RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    -- Version 7: the time in milliseconds, then random bits.
    event_id uuid := coalesce(id, encode(set_bit(set_bit(overlay(uuid_send(gen_random_uuid())
        PLACING substring(int8send((extract(epoch FROM clock_timestamp()) * 1000)::bigint) FROM 3) FROM 1 FOR 6),
        52, 1), 53, 1), 'hex')::uuid);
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
                'The header names "id" and "type" are reserved for the event id and type. Choose another name, or pass the argument.';
        END IF;
        SELECT string_agg(int4send(length(h.name)) || h.name || coalesce(int4send(length(h.value)) || h.value, int4send(-1)), '')
        INTO header_bytes
        FROM (SELECT 'type'::bytea, convert_to(type, 'UTF8') WHERE type IS NOT NULL
              UNION ALL
              SELECT convert_to(j.key, 'UTF8'), convert_to(j.value, 'UTF8') FROM jsonb_each_text(headers) j) h (name, value);
    END IF;
    -- 144 bytes are reserved for the header id and for Kafka's framing.
    size := 144::bigint + coalesce(length(key_bytes), 0) + coalesce(length(header_bytes), 0) + coalesce(length(payload), 0);
    -- The query costs a quarter of the call, so small events skip it. A relay with a lower limit holds the event instead.
    IF size > 1024 THEN
        IF size > 134217728 THEN
            RAISE program_limit_exceeded USING MESSAGE = format(
                'The event for %s has %s bytes, and the outbox stores at most 134217728. Reduce the payload.', topic, size);
        END IF;
        SELECT i.max_event_bytes INTO max_size FROM io_outbox.outbox_info i, io_outbox.outbox_subscription s
        WHERE s.id = 0 AND io_outbox.outbox_takes(s.topic, s.local_topics, outbox_publish_with_id.topic);
        IF size > max_size THEN
            RAISE program_limit_exceeded USING MESSAGE = format(
                'The event for %s has %s bytes, and the limit is %s. Reduce the payload, or raise the relay''s outbox.kafka.max.request.size.',
                topic, size, max_size);
        END IF;
    END IF;

    WITH allocated AS MATERIALIZED (SELECT io_outbox.outbox_allocate_position() AS position, topic)
    INSERT INTO io_outbox.outbox_event (subscription, lane, position, id, topic, key, headers, payload)
    SELECT coalesce(s.id, io_outbox.outbox_dead_end(d.topic)), io_outbox.outbox_lane_of(key_bytes, d.position), d.position,
           event_id, d.topic, key_bytes, header_bytes, payload
    FROM allocated d LEFT JOIN io_outbox.outbox_subscription s ON io_outbox.outbox_takes(s.topic, s.local_topics, d.topic);
    RETURN event_id;
END $$;

CREATE FUNCTION io_outbox.outbox_publish_with_id(
        id uuid, topic text, key text, payload text, type text DEFAULT NULL, headers jsonb DEFAULT NULL)
    RETURNS uuid LANGUAGE sql
    RETURN io_outbox.outbox_publish_with_id(id, topic, key, convert_to(payload, 'UTF8'), type, headers);

CREATE FUNCTION io_outbox.outbox_publish_with_id(
        id uuid, topic text, key text, payload json, type text DEFAULT NULL, headers jsonb DEFAULT NULL)
    RETURNS uuid LANGUAGE sql
    RETURN io_outbox.outbox_publish_with_id(id, topic, key, payload::text, type, headers);

CREATE FUNCTION io_outbox.outbox_publish_with_id(
        id uuid, topic text, key text, payload jsonb, type text DEFAULT NULL, headers jsonb DEFAULT NULL)
    RETURNS uuid LANGUAGE sql
    RETURN io_outbox.outbox_publish_with_id(id, topic, key, payload::text, type, headers);

CREATE OR REPLACE FUNCTION io_outbox.outbox_publish(
        topic text, key text, payload bytea, type text DEFAULT NULL, headers jsonb DEFAULT NULL)
    RETURNS uuid LANGUAGE sql
    RETURN io_outbox.outbox_publish_with_id(NULL, topic, key, payload, type, headers);

-- Capture has a migration of its own, which creates these functions. Two of them are SECURITY DEFINER, so they are dropped
-- unless capture is in use.
DO $$
BEGIN
    IF NOT EXISTS (SELECT FROM io_outbox.outbox_subscription WHERE kind = 'stage')
            AND NOT EXISTS (SELECT FROM io_outbox.outbox_capture) THEN
        DROP FUNCTION IF EXISTS io_outbox.outbox_fired, io_outbox.outbox_record, io_outbox.outbox_image;
    END IF;
EXCEPTION WHEN dependent_objects_still_exist THEN
    -- A trigger calls them.
    NULL;
END $$;

-- Inserts ids into the inbox in array order, and returns those that were absent. Above READ COMMITTED, ON CONFLICT raises a
-- serialization failure for a row that the snapshot cannot see, whereas a plain INSERT reports the duplicate.
CREATE FUNCTION io_outbox.outbox_insert_inbox_ids(consumer_name bytea, ids bytea[]) RETURNS bytea[] LANGUAGE plpgsql AS $$
DECLARE
    inserted_ids bytea[];
    next_id bytea;
BEGIN
    WITH inserted AS (INSERT INTO io_outbox.outbox_inbox (consumer, id) SELECT consumer_name, unnest(ids)
                      ON CONFLICT DO NOTHING RETURNING id)
    SELECT array_agg(id) INTO inserted_ids FROM inserted;
    RETURN inserted_ids;
EXCEPTION WHEN serialization_failure THEN
    FOREACH next_id IN ARRAY ids LOOP
        BEGIN
            INSERT INTO io_outbox.outbox_inbox (consumer, id) VALUES (consumer_name, next_id);
            inserted_ids := array_append(inserted_ids, next_id);
        EXCEPTION WHEN unique_violation THEN
            NULL;
        END;
    END LOOP;
    RETURN inserted_ids;
END $$;

UPDATE io_outbox.outbox_info SET version = 2;
