CREATE TABLE customer (
    name          text    PRIMARY KEY,
    orders_placed integer NOT NULL
);

CREATE TABLE customer_order (
    id       uuid    PRIMARY KEY,
    customer text    NOT NULL REFERENCES customer,
    number   integer NOT NULL,
    cents    integer NOT NULL,
    UNIQUE (customer, number)
);

CREATE TABLE revenue (
    customer text   PRIMARY KEY,
    cents    bigint NOT NULL
);
