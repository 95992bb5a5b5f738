-- A writer locks an account's row while it numbers that key's events.
CREATE TABLE account (
    id       integer PRIMARY KEY,
    sequence bigint  NOT NULL
);

-- One row for each event, written in the transaction that publishes it: the reference for the checker.
CREATE TABLE entry (
    event_id text   NOT NULL,
    topic    text   NOT NULL,
    account  text   NOT NULL,
    sequence bigint NOT NULL,
    checksum bigint NOT NULL,
    written_millis bigint NOT NULL
);

-- One row for each event that a listener has handled.
CREATE TABLE receipt (
    id              serial PRIMARY KEY,
    listener        text   NOT NULL,
    event_id        text   NOT NULL,
    account         text   NOT NULL,
    checksum        bigint NOT NULL,
    received_millis bigint NOT NULL
);

-- What each listener group has seen of each account.
CREATE TABLE counter (
    listener     varchar(20) NOT NULL,
    account      varchar(20) NOT NULL,
    events       bigint      NOT NULL DEFAULT 0,
    total        bigint      NOT NULL DEFAULT 0,
    highest      bigint      NOT NULL DEFAULT 0,
    out_of_order bigint      NOT NULL DEFAULT 0,
    PRIMARY KEY (listener, account)
);
