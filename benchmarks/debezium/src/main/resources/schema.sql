-- The payload is text, not jsonb, so that PostgreSQL need not parse it.
CREATE TABLE outbox (
    id            uuid PRIMARY KEY,
    aggregatetype text NOT NULL,
    aggregateid   text NOT NULL,
    payload       text NOT NULL
);
CREATE PUBLICATION dbz_publication FOR TABLE outbox WITH (publish = 'insert');
