CREATE TABLE users (id bigint PRIMARY KEY, country text NOT NULL);

CREATE TABLE sessions (
    user_id bigint,
    started timestamptz,
    ended   timestamptz NOT NULL,
    country text NOT NULL,
    clicks  bigint NOT NULL,
    PRIMARY KEY (user_id, started)
);
