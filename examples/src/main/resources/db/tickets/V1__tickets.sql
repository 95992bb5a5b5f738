CREATE TABLE ticket (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    title  text NOT NULL,
    email  text NOT NULL,
    status text NOT NULL DEFAULT 'open'
);

CREATE TABLE ticket_summary (
    status  text PRIMARY KEY,
    tickets bigint NOT NULL
);

CREATE TABLE ticket_timeline (
    ticket bigint NOT NULL,
    entry  bigint GENERATED ALWAYS AS IDENTITY,
    status text   NOT NULL,
    PRIMARY KEY (ticket, entry)
);
