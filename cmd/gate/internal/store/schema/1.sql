-- One row. The revision changes with the tokens, so that a replica fetches them only then.
CREATE TABLE gate_state (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    revision  uuid    NOT NULL DEFAULT gen_random_uuid(),
    paused    boolean NOT NULL DEFAULT false,
    suspended text[]  NOT NULL DEFAULT '{}',
    imported  boolean NOT NULL DEFAULT false
);
INSERT INTO gate_state DEFAULT VALUES;

CREATE TABLE gate_tokens (
    name    text COLLATE "C" PRIMARY KEY,
    role    text NOT NULL,
    created timestamptz NOT NULL,
    sha256  text NOT NULL
);
CREATE FUNCTION gate_revise() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN UPDATE gate_state SET revision = gen_random_uuid(); RETURN NULL; END';
CREATE TRIGGER revise AFTER INSERT OR UPDATE OR DELETE OR TRUNCATE ON gate_tokens EXECUTE FUNCTION gate_revise();

-- The requests that count towards a rate.
CREATE TABLE gate_requests (name text NOT NULL, kind text NOT NULL, at timestamptz NOT NULL);
CREATE INDEX ON gate_requests (name, kind, at);

-- Each replica writes its own total, so a write that is repeated counts once.
CREATE TABLE gate_cpu (name text, day text COLLATE "C", replica text, seconds float8 NOT NULL, PRIMARY KEY (name, day, replica));

CREATE TABLE gate_replicas (
    name    text PRIMARY KEY,
    address text NOT NULL,
    key     bytea NOT NULL,
    volume  text NOT NULL,
    joined  timestamptz NOT NULL DEFAULT now(),
    seen    timestamptz NOT NULL DEFAULT now(),
    gone    boolean NOT NULL DEFAULT false
);

-- The runs and REPLs that each replica holds. Those of a replica that is gone do not count.
CREATE TABLE gate_reservations (
    id      text PRIMARY KEY,
    name    text NOT NULL,
    kind    text NOT NULL,
    replica text NOT NULL REFERENCES gate_replicas ON DELETE CASCADE
);
CREATE INDEX ON gate_reservations (name, kind);

-- Records are json and not jsonb, which refuses \u0000. A line's time, writer and number make a repeated write count once.
CREATE TABLE gate_audit (
    time   timestamptz,
    writer text,
    number bigint,
    name   text NOT NULL,
    id     text NOT NULL,
    record json NOT NULL,
    PRIMARY KEY (time, writer, number)
);
CREATE INDEX ON gate_audit (name, time);
CREATE INDEX ON gate_audit (id);

CREATE TABLE gate_outcomes (
    id      text COLLATE "C" PRIMARY KEY,
    ended   timestamptz NOT NULL,
    started timestamptz NOT NULL,
    name    text NOT NULL,
    shelf   text NOT NULL,
    action  text NOT NULL,
    verdict text NOT NULL,
    status  text NOT NULL,
    rules   text[],
    record  json NOT NULL
);
CREATE INDEX ON gate_outcomes (ended, id);
CREATE INDEX ON gate_outcomes (name, ended, id);

CREATE TABLE gate_tallies (
    minute timestamptz, name text,
    checks bigint NOT NULL, runs bigint NOT NULL, denials bigint NOT NULL, limit_hits bigint NOT NULL, refusals bigint NOT NULL,
    cpu float8 NOT NULL, memory bigint NOT NULL, written bigint NOT NULL,
    PRIMARY KEY (minute, name)
);
CREATE TABLE gate_peaks (minute timestamptz, replica text, reserved bigint NOT NULL, queued bigint NOT NULL, PRIMARY KEY (minute, replica));
CREATE TABLE gate_alerts (time timestamptz, name text, signal text, record json NOT NULL, PRIMARY KEY (time, name, signal));
