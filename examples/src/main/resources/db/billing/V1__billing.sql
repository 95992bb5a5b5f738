CREATE TABLE charge (
    customer text    NOT NULL,
    cents    integer NOT NULL
);
