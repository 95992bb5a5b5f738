-- The payload is text, not json, so that MySQL need not parse it.
CREATE TABLE outbox (
    id            char(36) CHARACTER SET ascii PRIMARY KEY,
    aggregatetype varchar(255) NOT NULL,
    aggregateid   varchar(255) NOT NULL,
    payload       mediumtext   NOT NULL
);
