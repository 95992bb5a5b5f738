CREATE TABLE outbox (
    position bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id       uuid NOT NULL,
    topic    text NOT NULL,
    key      text NOT NULL,
    payload  text NOT NULL
);
