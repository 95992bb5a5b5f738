-- The functions of capture by triggers and of the router. Run it after the outbox's own scripts; capture runs it unless
-- outbox.schema.migrate=false. To use another schema, replace its name throughout.
-- Version 1 of the outbox schema had these functions. Replacing them in place keeps its installed triggers working.

-- Returns a row as JSON, independently of the session's settings. It runs with the writer's privileges, because to_json
-- calls the casts of user-defined types. CREATE OR REPLACE cannot rename the parameter left_out, the excluded columns.
CREATE OR REPLACE FUNCTION io_outbox.outbox_image(image anyelement, left_out text[]) RETURNS json
    LANGUAGE plpgsql STABLE
    SET TimeZone = 'UTC' SET DateStyle = 'ISO' SET IntervalStyle = 'postgres' SET extra_float_digits = 1
    SET bytea_output = 'hex' AS $$
BEGIN
    IF pg_catalog.cardinality(left_out) > 0 THEN
        BEGIN
            -- As a simple expression, this would cache the table's columns until the commit, even across an ALTER TABLE.
            RETURN (SELECT pg_catalog.to_json(pg_catalog.json_populate_record(image, pg_catalog.json_object(
                left_out, pg_catalog.array_fill(NULL::text, ARRAY[pg_catalog.cardinality(left_out)])))));
        EXCEPTION WHEN not_null_violation OR check_violation THEN
            -- A domain rejects null. This fallback sorts the keys of JSON columns.
            RETURN pg_catalog.jsonb_delete(pg_catalog.to_jsonb(image), VARIADIC left_out);
        END;
    END IF;
    RETURN pg_catalog.to_json(image);
END $$;

-- Adds to names the current names of the excluded columns, and the columns after last_number that the LIKE patterns exclude.
-- So a renamed or new column is not recorded before the triggers are updated. pg_identify_object_as_address reads the
-- current catalog, whereas a query of pg_attribute would read the writer's snapshot.
CREATE OR REPLACE FUNCTION io_outbox.outbox_resolve_exclusions(
        names text[], table_id oid, numbers integer[], prefix text, excluded text[], included text[], last_number integer)
    RETURNS text[] LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    column_number integer;
    column_name text;
BEGIN
    FOREACH column_number IN ARRAY coalesce(numbers, '{}') LOOP
        names := names || (pg_identify_object_as_address('pg_class'::regclass, table_id, column_number)).object_names[3];
    END LOOP;
    LOOP
        last_number := last_number + 1;
        column_name := (pg_identify_object_as_address('pg_class'::regclass, table_id, last_number)).object_names[3];
        EXIT WHEN column_name IS NULL;
        IF prefix || column_name LIKE ANY (excluded)
                OR cardinality(included) > 0 AND NOT prefix || column_name LIKE ANY (included) THEN
            names := names || column_name;
        END IF;
    END LOOP;
    RETURN array_remove(names, NULL);
END $$;

-- Enqueues a change for a stage, and returns false. Writers need no privilege for it, and without USAGE on this schema they
-- can call it only through a trigger. Setting search_path would slow every write, so it uses no operator and no
-- unqualified name.
CREATE OR REPLACE FUNCTION io_outbox.outbox_enqueue_change(
        stage integer, topic text, key text, head text, before json, after json, previous_lastval bigint)
    RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
    key_bytes pg_catalog.bytea := pg_catalog.convert_to(coalesce(key, topic), 'UTF8');
    lane integer := io_outbox.outbox_lane_of(key_bytes, 0);
    change pg_catalog.bytea := pg_catalog.convert_to(pg_catalog.concat(
        head, pg_catalog.float8mul(pg_catalog.date_part('epoch', pg_catalog.clock_timestamp()), 1000000)::bigint, ',',
        pg_catalog.pg_current_xact_id(), ',', coalesce(before, 'null'), ',', coalesce(after, 'null'), ']'), 'UTF8');
    restored_lastval bigint;
BEGIN
    INSERT INTO io_outbox.outbox_event (subscription, lane, position, id, topic, key, payload)
    VALUES (least(stage, -1), lane, pg_catalog.nextval('io_outbox.outbox_position'),
            pg_catalog.currval('io_outbox.outbox_position'), topic, key_bytes, change);
    restored_lastval := io_outbox.outbox_restore_lastval(previous_lastval);
    RETURN false;
END $$;

-- Reads lastval() with the writer's privileges, because the owner may have none on the writer's sequence.
CREATE OR REPLACE FUNCTION io_outbox.outbox_record(stage integer, topic text, key text, head text, before json, after json)
    RETURNS boolean LANGUAGE sql
    RETURN io_outbox.outbox_enqueue_change(stage, topic, key, head, before, after, io_outbox.outbox_read_lastval());

-- The trigger function. Its arguments are the stage, the topic, the table name as JSON, the excluded columns, the
-- TRUNCATE mode, and optionally the other arguments of outbox_resolve_exclusions.
CREATE OR REPLACE FUNCTION io_outbox.outbox_fired() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    stage integer := TG_ARGV[0];
    head text := '[' || TG_ARGV[2] || ',';
    excluded text[] := io_outbox.outbox_resolve_exclusions(TG_ARGV[3]::text[], TG_ARGV[5]::oid, TG_ARGV[6]::integer[],
        TG_ARGV[7], TG_ARGV[8]::text[], TG_ARGV[9]::text[], TG_ARGV[10]::integer);
    same_key text;
    image json;
BEGIN
    IF TG_OP <> 'TRUNCATE' THEN
        -- With a deferrable primary key, another row can acquire the key before this one releases it. The delete would then
        -- be the key's last event, so that row is recorded again.
        SELECT format('(%s) AND (%s) IS NOT TRUE', string_agg(format('t.%I = ($2).%1$I', a.attname), ' AND '),
                      string_agg(format('($2).%I = ($3).%1$I', a.attname), ' AND '))
        INTO same_key
        FROM pg_constraint c JOIN pg_attribute a ON a.attrelid = c.conrelid AND a.attnum = ANY (c.conkey)
        WHERE c.conrelid = TG_RELID AND c.contype = 'p' HAVING count(*) > 0;
        IF same_key IS NOT NULL THEN
            FOR image IN EXECUTE format('SELECT io_outbox.outbox_image(t.*, $1) FROM ONLY %s t WHERE %s FOR SHARE',
                                        TG_RELID::regclass, same_key) USING excluded, OLD, NEW LOOP
                PERFORM io_outbox.outbox_record(stage, TG_ARGV[1], NULL, head || '"u",', image, image);
            END LOOP;
        END IF;
    ELSIF TG_ARGV[4] = 'event' THEN
        -- The event has no key, so a fence before and after it preserves its order.
        PERFORM io_outbox.outbox_record(stage, TG_ARGV[1], NULL, head || to_json(operation) || ',', NULL, NULL)
        FROM unnest('{f,t,f}'::text[]) operation;
    ELSIF TG_ARGV[4] = 'deletes' OR pg_partition_root(TG_RELID) IS NOT NULL THEN
        EXECUTE format('SELECT count(io_outbox.outbox_record($1, $2, NULL, $3, io_outbox.outbox_image(t.*, $4), NULL))'
                       ' FROM ONLY %s t', TG_RELID::regclass)
        USING stage, TG_ARGV[1], head || '"d",', excluded;
    END IF;
    RETURN NULL;
END $$;

GRANT EXECUTE ON FUNCTION io_outbox.outbox_image, io_outbox.outbox_resolve_exclusions, io_outbox.outbox_enqueue_change,
    io_outbox.outbox_record TO PUBLIC;
REVOKE EXECUTE ON FUNCTION io_outbox.outbox_fired FROM PUBLIC;

CREATE OR REPLACE FUNCTION io_outbox.outbox_capture_version() RETURNS integer LANGUAGE sql RETURN 1;
GRANT EXECUTE ON FUNCTION io_outbox.outbox_capture_version TO PUBLIC;
