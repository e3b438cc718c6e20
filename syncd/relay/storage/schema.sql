-- Version 1, for SQLite and PostgreSQL alike. Nothing here was written by a person.
CREATE TABLE relay_spaces (
    number {serial},                       -- never reused, so a space that comes back starts afresh
    id BYTEA NOT NULL UNIQUE,
    events BIGINT NOT NULL DEFAULT 0,      -- also the newest event's position
    bytes BIGINT NOT NULL DEFAULT 0,
    roster_at BIGINT NOT NULL DEFAULT 0,   -- the newest membership event's position
    blocked BIGINT NOT NULL DEFAULT 0,
    created_ms BIGINT NOT NULL,
    written_ms BIGINT NOT NULL
);

CREATE TABLE relay_events (
    space BIGINT NOT NULL,
    position BIGINT NOT NULL,              -- counts from 1 in order of commit, so parents come first
    id BYTEA NOT NULL,
    author BYTEA NOT NULL,
    seq BIGINT NOT NULL,
    prev BYTEA NOT NULL,
    type SMALLINT NOT NULL,                -- -1 for a newer type or format version
    state SMALLINT NOT NULL,               -- of the payload: 0 none or erased, 1 held, 2 missing
    header BYTEA NOT NULL,
    signature BYTEA NOT NULL,
    payload BYTEA,
    PRIMARY KEY (space, position)
);
CREATE UNIQUE INDEX relay_events_by_id ON relay_events (id, space);
CREATE INDEX relay_events_by_author ON relay_events (author, space, seq);
CREATE INDEX relay_events_not_edits ON relay_events (space, position) WHERE type < 6;
CREATE INDEX relay_events_missing ON relay_events (space, position) WHERE state = 2;

-- The events that no later one by their author follows.
CREATE TABLE relay_tips (
    space BIGINT NOT NULL,
    position BIGINT NOT NULL,
    PRIMARY KEY (space, position)
);

-- Each device's last word on itself, encrypted for the others.
CREATE TABLE relay_reports (
    space BIGINT NOT NULL,
    device BYTEA NOT NULL,
    stamp BIGINT NOT NULL,
    sealed BYTEA NOT NULL,
    signature BYTEA NOT NULL,
    PRIMARY KEY (space, device)
);

-- Pairing slots that wait for a joiner. `pipe` names one opening of a slot in signals.
CREATE TABLE relay_slots (
    slot BIGINT PRIMARY KEY,
    pipe BYTEA NOT NULL,
    space BYTEA NOT NULL,
    device BYTEA NOT NULL,
    expires_ms BIGINT NOT NULL
);
