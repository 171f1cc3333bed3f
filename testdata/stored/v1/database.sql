CREATE FUNCTION gate_revise() RETURNS trigger
    LANGUAGE plpgsql
    AS $$BEGIN UPDATE gate_state SET revision = gen_random_uuid(); RETURN NULL; END$$;
CREATE TABLE gate_alerts (
    "time" timestamp with time zone NOT NULL,
    name text NOT NULL,
    signal text NOT NULL,
    record json NOT NULL
);
CREATE TABLE gate_audit (
    "time" timestamp with time zone NOT NULL,
    writer text NOT NULL,
    number bigint NOT NULL,
    name text NOT NULL,
    id text NOT NULL,
    record json NOT NULL
);
CREATE TABLE gate_cpu (
    name text NOT NULL,
    day text NOT NULL COLLATE pg_catalog."C",
    replica text NOT NULL,
    seconds double precision NOT NULL
);
CREATE TABLE gate_outcomes (
    id text NOT NULL COLLATE pg_catalog."C",
    ended timestamp with time zone NOT NULL,
    started timestamp with time zone NOT NULL,
    name text NOT NULL,
    shelf text NOT NULL,
    action text NOT NULL,
    verdict text NOT NULL,
    status text NOT NULL,
    rules text[],
    record json NOT NULL
);
CREATE TABLE gate_peaks (
    minute timestamp with time zone NOT NULL,
    replica text NOT NULL,
    reserved bigint NOT NULL,
    queued bigint NOT NULL
);
CREATE TABLE gate_replicas (
    name text NOT NULL,
    address text NOT NULL,
    key bytea NOT NULL,
    volume text NOT NULL,
    joined timestamp with time zone DEFAULT now() NOT NULL,
    seen timestamp with time zone DEFAULT now() NOT NULL,
    gone boolean DEFAULT false NOT NULL
);
CREATE TABLE gate_requests (
    name text NOT NULL,
    kind text NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE TABLE gate_reservations (
    id text NOT NULL,
    name text NOT NULL,
    kind text NOT NULL,
    replica text NOT NULL
);
CREATE TABLE gate_schema (
    version integer NOT NULL
);
CREATE TABLE gate_state (
    only_row boolean DEFAULT true NOT NULL,
    revision uuid DEFAULT gen_random_uuid() NOT NULL,
    paused boolean DEFAULT false NOT NULL,
    suspended text[] DEFAULT '{}'::text[] NOT NULL,
    imported boolean DEFAULT false NOT NULL,
    CONSTRAINT gate_state_only_row_check CHECK (only_row)
);
CREATE TABLE gate_tallies (
    minute timestamp with time zone NOT NULL,
    name text NOT NULL,
    checks bigint NOT NULL,
    runs bigint NOT NULL,
    denials bigint NOT NULL,
    limit_hits bigint NOT NULL,
    refusals bigint NOT NULL,
    cpu double precision NOT NULL,
    memory bigint NOT NULL,
    written bigint NOT NULL
);
CREATE TABLE gate_tokens (
    name text NOT NULL COLLATE pg_catalog."C",
    role text NOT NULL,
    created timestamp with time zone NOT NULL,
    sha256 text NOT NULL
);
INSERT INTO gate_audit VALUES ('2026-12-29 16:28:14.565832+00', 'vm-bhibcqzf', 1, 'root', '', '{"version":1,"time":"2026-12-29T16:28:14.565832411Z","event":"server","action":"start","user":"root","policy_digest":"sha256:758086be5511541430bfe0387e3a3a43eee7ba9c7ca8b55a04e34dbec96ea886","findings":[]}');
INSERT INTO gate_audit VALUES ('2026-12-29 16:28:16.590072+00', 'vm-bhibcqzf', 2, 'user', '5YYYTLD2AKJCPVZOZQYRXYPRTC', '{"version":1,"time":"2026-12-29T16:28:16.590072379Z","event":"decision","action":"run","id":"5YYYTLD2AKJCPVZOZQYRXYPRTC","user":"user","path":"\u003ccode\u003e","code_digest":"sha256:2ac61c2109b5ace37cd9e31151c7207da640a93e62c6390e7c8996737cb91225","policy_digest":"sha256:758086be5511541430bfe0387e3a3a43eee7ba9c7ca8b55a04e34dbec96ea886","verdict":"allow","findings":[],"code":"open(\"note.txt\", \"w\").write(\"kept\\n\")"}');
INSERT INTO gate_audit VALUES ('2026-12-29 16:28:16.681984+00', 'vm-bhibcqzf', 3, 'user', '5YYYTLD2AKJCPVZOZQYRXYPRTC', '{"version":1,"time":"2026-12-29T16:28:16.68198486Z","event":"result","action":"run","id":"5YYYTLD2AKJCPVZOZQYRXYPRTC","user":"user","path":"\u003ccode\u003e","code_digest":"sha256:2ac61c2109b5ace37cd9e31151c7207da640a93e62c6390e7c8996737cb91225","policy_digest":"sha256:758086be5511541430bfe0387e3a3a43eee7ba9c7ca8b55a04e34dbec96ea886","verdict":"allow","findings":[],"status":"exited","exit_code":0,"usage":{"wall_seconds":0.078870746,"cpu_seconds":0.079237,"peak_memory_bytes":14196736,"peak_processes":1,"bytes_read":1533776,"bytes_written":109,"blocked_syscalls":[]}}');
INSERT INTO gate_audit VALUES ('2026-12-29 16:28:16.695813+00', 'vm-bhibcqzf', 4, 'user', 'ML34TL4X43ZOHPMHAHC2AXGDR3', '{"version":1,"time":"2026-12-29T16:28:16.695813361Z","event":"decision","action":"run","id":"ML34TL4X43ZOHPMHAHC2AXGDR3","user":"user","path":"\u003ccode\u003e","code_digest":"sha256:c3112da96104f2c4b2b22603a18953672f78a8a59cbfa33bc570192aa10ff509","policy_digest":"sha256:758086be5511541430bfe0387e3a3a43eee7ba9c7ca8b55a04e34dbec96ea886","verdict":"deny","findings":[{"path":"\u003ccode\u003e","rule":"dynamic-code","level":"deny","message":"eval runs code that is not known until run time","help":"Write the code out directly. To read data, use ast.literal_eval or json.loads; to choose a function, use a dict.","line":1,"column":1,"end_line":1,"end_column":14}],"code":"eval(input())"}');
INSERT INTO gate_audit VALUES ('2026-12-29 16:28:16.707139+00', 'vm-bhibcqzf', 5, 'ops', 'LY2G25ONETQ5RFLC3MW5J4NQ6R', '{"version":1,"time":"2026-12-29T16:28:16.707139228Z","event":"request","action":"kill_user","id":"LY2G25ONETQ5RFLC3MW5J4NQ6R","user":"ops","policy_digest":"sha256:758086be5511541430bfe0387e3a3a43eee7ba9c7ca8b55a04e34dbec96ea886","findings":[],"detail":{"answer":"200","remote":"127.0.0.1:36678","request":"POST /v1/admin/users/barred/kill"}}');
INSERT INTO gate_cpu VALUES ('user', '2026-12-29', 'imported', 0.079237);
INSERT INTO gate_outcomes VALUES ('IVPKYRKB4HMWZ367X2WETYSBRA', '2026-12-30 06:31:44.405463+00', '2026-12-30 06:31:44.399304+00', 'user', 'checks', 'check', 'allow', '', NULL, '{"time":"2026-12-30T06:31:44.405463Z","started":"2026-12-30T06:31:44.399304Z","id":"IVPKYRKB4HMWZ367X2WETYSBRA","user":"user","action":"check","verdict":"allow","path":"\u003ccode\u003e","findings":[],"exit_code":0,"code":"print(1)"}');
INSERT INTO gate_outcomes VALUES ('BF6OBRZ6IWLAVBTHTB6G4UMOOT', '2026-12-30 06:31:44.324374+00', '2026-12-30 06:31:44.322124+00', 'user', 'denied-runs', 'run', 'deny', '', '{dynamic-code}', '{"time":"2026-12-30T06:31:44.324374Z","started":"2026-12-30T06:31:44.322124Z","id":"BF6OBRZ6IWLAVBTHTB6G4UMOOT","user":"user","action":"run","verdict":"deny","path":"\u003ccode\u003e","findings":[{"path":"\u003ccode\u003e","rule":"dynamic-code","level":"deny","message":"eval runs code that is not known until run time","help":"Write the code out directly. To read data, use ast.literal_eval or json.loads; to choose a function, use a dict. With --allow dynamic-code, each text is judged when the program runs it.","line":1,"column":1,"end_line":1,"end_column":14}],"rules":["dynamic-code"],"exit_code":0,"code":"eval(input())","finding_lines":["eval(input())"]}');
INSERT INTO gate_outcomes VALUES ('D5ERXEORKPOTORQZHGLOXSA2J2', '2026-12-30 06:31:44.229397+00', '2026-12-30 06:31:43.693174+00', 'user', 'runs', 'run', 'allow', 'exited', NULL, '{"time":"2026-12-30T06:31:44.229397Z","started":"2026-12-30T06:31:43.693174Z","id":"D5ERXEORKPOTORQZHGLOXSA2J2","user":"user","action":"run","verdict":"allow","path":"\u003ccode\u003e","findings":[],"status":"exited","exit_code":0,"usage":{"wall_seconds":0.410879682,"cpu_seconds":0.084971,"peak_memory_bytes":18038784,"peak_processes":1,"bytes_read":1604634,"bytes_written":6,"blocked_syscalls":[]},"changes":[{"path":"made.txt","kind":"created","size":0}],"history":"swky75qm","code":"open(\"made.txt\", \"w\").close()\nprint(\"hello\")","stdout":"hello\n","stderr":""}');
INSERT INTO gate_peaks VALUES ('2026-12-30 06:31:00+00', 'vm-bhibcqzf', 3221225472, 0);
INSERT INTO gate_schema VALUES (1);
INSERT INTO gate_state VALUES (true, '8f923d46-efcc-4c8e-8ebb-494c530a1f12', false, '{barred}', true);
INSERT INTO gate_tallies VALUES ('2026-12-30 06:31:00+00', 'user', 1, 1, 1, 0, 0, 0.084970999, 18038784, 6);
INSERT INTO gate_tokens VALUES ('user', 'user', '2026-12-29 16:28:14+00', 'ed9b02dc744198c8b62bb51d2b4ae5ea6aa000230f8932870656cb889b06853a');
INSERT INTO gate_tokens VALUES ('barred', 'user', '2026-12-29 16:28:14+00', 'beba84c2d3dd7e8a5a3a35cda05d37e781698cf62da3dc75ada0c86858fb0598');
INSERT INTO gate_tokens VALUES ('ops', 'admin', '2026-12-29 16:28:14+00', '0494bbd361b983a67d030c3430bedf2c08095c835f69e816d5079064933605d1');
ALTER TABLE ONLY gate_alerts
    ADD CONSTRAINT gate_alerts_pkey PRIMARY KEY ("time", name, signal);
ALTER TABLE ONLY gate_audit
    ADD CONSTRAINT gate_audit_pkey PRIMARY KEY ("time", writer, number);
ALTER TABLE ONLY gate_cpu
    ADD CONSTRAINT gate_cpu_pkey PRIMARY KEY (name, day, replica);
ALTER TABLE ONLY gate_outcomes
    ADD CONSTRAINT gate_outcomes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY gate_peaks
    ADD CONSTRAINT gate_peaks_pkey PRIMARY KEY (minute, replica);
ALTER TABLE ONLY gate_replicas
    ADD CONSTRAINT gate_replicas_pkey PRIMARY KEY (name);
ALTER TABLE ONLY gate_reservations
    ADD CONSTRAINT gate_reservations_pkey PRIMARY KEY (id);
ALTER TABLE ONLY gate_state
    ADD CONSTRAINT gate_state_pkey PRIMARY KEY (only_row);
ALTER TABLE ONLY gate_tallies
    ADD CONSTRAINT gate_tallies_pkey PRIMARY KEY (minute, name);
ALTER TABLE ONLY gate_tokens
    ADD CONSTRAINT gate_tokens_pkey PRIMARY KEY (name);
CREATE INDEX gate_audit_id_idx ON gate_audit USING btree (id);
CREATE INDEX gate_audit_name_time_idx ON gate_audit USING btree (name, "time");
CREATE INDEX gate_outcomes_ended_id_idx ON gate_outcomes USING btree (ended, id);
CREATE INDEX gate_outcomes_name_ended_id_idx ON gate_outcomes USING btree (name, ended, id);
CREATE INDEX gate_requests_name_kind_at_idx ON gate_requests USING btree (name, kind, at);
CREATE INDEX gate_reservations_name_kind_idx ON gate_reservations USING btree (name, kind);
CREATE TRIGGER revise AFTER INSERT OR DELETE OR UPDATE OR TRUNCATE ON gate_tokens FOR EACH STATEMENT EXECUTE FUNCTION gate_revise();
ALTER TABLE ONLY gate_reservations
    ADD CONSTRAINT gate_reservations_replica_fkey FOREIGN KEY (replica) REFERENCES gate_replicas(name) ON DELETE CASCADE;
