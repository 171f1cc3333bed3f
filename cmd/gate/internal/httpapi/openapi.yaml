openapi: 3.1.0
info:
  title: gate
  version: "1"
  description: >-
    Judge Python by policy and run what passes in a sandbox. Every response has an X-Request-Id header, which is the
    id of the request's lines in the audit log. Later versions may add fields to responses.
security: [{token: []}]
tags:
  - {name: code, description: For users and admins.}
  - {name: repls, description: Interpreters that keep their state between steps.}
  - {name: files, description: The caller's private workspace.}
  - {name: history, description: "What runs and steps changed in the workspace, and taking it back."}
  - {name: admin, description: For admin tokens.}
  - {name: service, description: For monitoring and discovery.}

paths:
  /v1/check:
    post:
      operationId: check
      tags: [code]
      summary: Judge code without running it
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/CheckRequest"}}}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        default: {$ref: "#/components/responses/Error"}
  /v1/run:
    post:
      operationId: run
      tags: [code]
      summary: Judge code and, unless it is denied, run it in the caller's workspace
      description: Closing the connection cancels the run.
      requestBody: {$ref: "#/components/requestBodies/Run"}
      responses:
        "200": {$ref: "#/components/responses/Ran"}
        default: {$ref: "#/components/responses/Error"}
  /v1/runs/{id}/tool-calls/{number}:
    parameters:
      - {$ref: "#/components/parameters/id"}
      - {name: number, in: path, required: true, schema: {type: integer}}
    post:
      operationId: answer_tool_call
      tags: [code]
      summary: Answer a tool_call event of one of the caller's runs or steps
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              description: Holds either the result or an error.
              properties:
                value: {description: The result in its plain JSON form.}
                types: {type: [object, "null"]}
                error:
                  type: object
                  properties:
                    type: {type: string, description: The name of the exception's class.}
                    base: {type: string, description: The built-in class that catches it.}
                    message: {type: string}
      responses:
        "204": {description: The code has the answer.}
        default: {$ref: "#/components/responses/Error"}
  /v1/usage:
    get:
      operationId: get_usage
      tags: [code]
      summary: The caller's limits, grants and quotas
      responses:
        "200":
          description: The caller's standing.
          content: {application/json: {schema: {$ref: "#/components/schemas/OwnUsage"}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/repls:
    post:
      operationId: create_repl
      tags: [repls]
      summary: Open a REPL
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties: {limits: {$ref: "#/components/schemas/Limits"}}
      responses:
        "201":
          description: The new REPL. Its interpreter starts with the first step.
          content: {application/json: {schema: {$ref: "#/components/schemas/REPL"}}}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: list_repls
      tags: [repls]
      summary: List the caller's REPLs
      responses:
        "200":
          description: Oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [repls]
                properties: {repls: {type: array, items: {$ref: "#/components/schemas/REPL"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/repls/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    delete:
      operationId: close_repl
      tags: [repls]
      summary: Close a REPL, ending any running step
      responses:
        "204": {description: Closed.}
        default: {$ref: "#/components/responses/Error"}
  /v1/repls/{id}/run:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: step
      tags: [repls]
      summary: Judge and run one step
      description: Steps take turns. Closing the connection interrupts the step.
      requestBody: {$ref: "#/components/requestBodies/Run"}
      responses:
        "200": {$ref: "#/components/responses/Ran"}
        default: {$ref: "#/components/responses/Error"}
  /v1/repls/{id}/interrupt:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: interrupt_repl
      tags: [repls]
      summary: Raise KeyboardInterrupt in the running step, if there is one
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}
  /v1/repls/{id}/reset:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: reset_repl
      tags: [repls]
      summary: Forget the REPL's names and values; files stay
      responses:
        "204": {description: Done.}
        default: {$ref: "#/components/responses/Error"}

  /v1/files:
    get:
      operationId: list_files
      tags: [files]
      summary: List the workspace, with all its subfolders
      parameters:
        - {name: folder, in: query, description: List only what is under this folder., schema: {type: string}}
      responses:
        "200":
          description: Each folder in name order, followed by its content.
          content:
            application/json:
              schema:
                type: object
                required: [files, truncated]
                properties:
                  files: {type: array, items: {$ref: "#/components/schemas/Entry"}}
                  truncated: {type: boolean, description: The list stopped at 16 MiB; ask for one folder at a time.}
        default: {$ref: "#/components/responses/Error"}
  /v1/files/{path}:
    parameters:
      - name: path
        in: path
        required: true
        description: Relative to the workspace. Its slashes may be sent plain or as %2F.
        schema: {type: string}
    get:
      operationId: get_file
      tags: [files]
      summary: Download a file
      responses:
        "200":
          description: The file's bytes.
          content: {application/octet-stream: {}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: put_file
      tags: [files]
      summary: Store a file, whole or not at all, and make the folders above it
      requestBody:
        required: true
        content: {application/octet-stream: {}}
      responses:
        "200":
          description: Replaced.
          content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}
        "201":
          description: Created.
          content: {application/json: {schema: {$ref: "#/components/schemas/Entry"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: delete_file
      tags: [files]
      summary: Delete a file, a link, or a folder with all that is in it
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Error"}

  /v1/history:
    get:
      operationId: list_history
      tags: [history]
      summary: List the runs, steps, undos and applies that changed the workspace or set changes aside
      responses:
        "200":
          description: Newest first.
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties: {entries: {type: array, items: {$ref: "#/components/schemas/HistoryEntry"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/history/{id}/diff:
    parameters: [{$ref: "#/components/parameters/entry"}]
    get:
      operationId: get_diff
      tags: [history]
      summary: Show an entry's changes
      responses:
        "200":
          description: A unified diff.
          content: {application/json: {schema: {type: object, required: [diff], properties: {diff: {type: string}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/history/{id}/undo:
    parameters: [{$ref: "#/components/parameters/entry"}]
    post:
      operationId: undo
      tags: [history]
      summary: Restore what an entry changed or deleted, and remove what it made
      description: It waits until the caller's runs, steps and uploads have ended.
      requestBody: {$ref: "#/components/requestBodies/Restore"}
      responses:
        "200": {$ref: "#/components/responses/Restored"}
        default: {$ref: "#/components/responses/Error"}
  /v1/history/{id}/apply:
    parameters: [{$ref: "#/components/parameters/entry"}]
    post:
      operationId: apply
      tags: [history]
      summary: Make the changes that an entry set aside
      description: It waits until the caller's runs, steps and uploads have ended.
      requestBody: {$ref: "#/components/requestBodies/Restore"}
      responses:
        "200": {$ref: "#/components/responses/Restored"}
        default: {$ref: "#/components/responses/Error"}

  /v1/admin/status:
    get:
      operationId: get_status
      tags: [admin]
      summary: Live runs, recent verdicts, usage per user, alerts and load
      parameters:
        - {name: period, in: query, description: "What the counts and the load cover, from 1m to 24h.", schema: {type: string, default: 1h}}
      responses:
        "200":
          description: The server now and over the period.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/admin/runs:
    get:
      operationId: list_runs
      tags: [admin]
      summary: Past checks, runs and steps that meet every filter, newest first
      parameters:
        - {name: user, in: query, schema: {type: string}}
        - {name: action, in: query, schema: {enum: [check, run, step]}}
        - {name: verdict, in: query, schema: {$ref: "#/components/schemas/Verdict"}}
        - {name: rule, in: query, schema: {type: string}}
        - {name: status, in: query, description: "A run's status, or `limit` for any limit.", schema: {type: string}}
        - {name: since, in: query, description: "Ended at or after a time, or an age such as 90m.", schema: {type: string}}
        - {name: until, in: query, description: Received at or before a time or an age., schema: {type: string}}
        - {name: before, in: query, description: The `next` of the previous page., schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 50}}
      responses:
        "200":
          description: A page. Its texts are cut at 2 KiB and its findings at ten, and changed files are only counted.
          content:
            application/json:
              schema:
                type: object
                required: [runs]
                properties:
                  runs: {type: array, items: {$ref: "#/components/schemas/Outcome"}}
                  next: {type: string, description: Left out on the last page.}
        default: {$ref: "#/components/responses/Error"}
  /v1/admin/runs/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: get_run
      tags: [admin]
      summary: All that is kept of a past check, run or step
      responses:
        "200":
          description: The id is the X-Request-Id of its answer.
          content: {application/json: {schema: {$ref: "#/components/schemas/Outcome"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/admin/runs/{id}/kill:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: kill_run
      tags: [admin]
      summary: Kill one run, or one step with its REPL
      responses:
        "200": {$ref: "#/components/responses/Killed"}
        default: {$ref: "#/components/responses/Error"}
  /v1/admin/users/{name}/kill:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: kill_user
      tags: [admin]
      summary: Kill a user's runs and REPLs, and refuse their runs and uploads until resumed
      responses:
        "200": {$ref: "#/components/responses/Killed"}
        default: {$ref: "#/components/responses/Error"}
  /v1/admin/users/{name}/resume:
    parameters: [{$ref: "#/components/parameters/name"}]
    post:
      operationId: resume_user
      tags: [admin]
      summary: Let a user run code again
      responses:
        "204": {description: Resumed.}
        default: {$ref: "#/components/responses/Error"}
  /v1/admin/kill:
    post:
      operationId: kill_all
      tags: [admin]
      summary: Kill every run and REPL, and pause admission until resumed
      responses:
        "200": {$ref: "#/components/responses/Killed"}
        default: {$ref: "#/components/responses/Error"}
  /v1/admin/resume:
    post:
      operationId: resume_all
      tags: [admin]
      summary: Resume admission; suspended users stay suspended
      responses:
        "204": {description: Resumed.}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      operationId: get_metrics
      tags: [service]
      summary: Prometheus metrics, for admin and metrics tokens
      responses:
        "200":
          description: The text exposition format.
          content: {text/plain: {}}
        default: {$ref: "#/components/responses/Error"}
  /healthz:
    get:
      operationId: get_health
      tags: [service]
      summary: Whether the server is up; 503 while it drains or its database is away
      security: []
      responses:
        "200":
          description: The server is up.
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {enum: [ok, paused]}}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      operationId: get_openapi
      tags: [service]
      summary: This document
      security: []
      responses:
        "200":
          description: OpenAPI 3.1.
          content: {application/json: {schema: {type: object}}}
  /:
    get:
      operationId: get_dashboard
      tags: [service]
      summary: The dashboard, which holds no data until it is given an admin token
      security: []
      responses:
        "200":
          description: The page.
          content: {text/html: {}}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: From `gate token add`.}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string}}
    name: {name: name, in: path, required: true, schema: {type: string}}
    entry: {name: id, in: path, required: true, description: "An entry's id, or `latest`.", schema: {type: string}}
  requestBodies:
    Restore:
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              force: {type: boolean, description: "Overwrite later edits, which are otherwise a 409. Undoing the new entry brings them back."}
    Run:
      required: true
      content: {application/json: {schema: {$ref: "#/components/schemas/RunRequest"}}}
  responses:
    Result:
      description: The verdict, and the run if there was one. Denials, crashes and limit hits are all results.
      content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
    Ran:
      description: The result. A request with `tools` or `stream` gets lines of JSON instead, each an Event.
      content:
        application/json: {schema: {$ref: "#/components/schemas/Result"}}
        application/x-ndjson: {schema: {$ref: "#/components/schemas/Event"}}
    Restored:
      description: The new entry that records the undo or the apply, and by which it can be undone.
      content: {application/json: {schema: {$ref: "#/components/schemas/HistoryEntry"}}}
    Killed:
      description: How many runs and REPLs were ended.
      content:
        application/json:
          schema:
            type: object
            required: [runs, repls]
            properties:
              runs: {type: integer}
              repls: {type: integer}
              unreached_replicas: {type: integer, description: Those that did not answer. They learn of the kill from the database.}
    Error:
      description: A refusal or a failure of the server.
      headers:
        Retry-After: {description: "Seconds to wait, with every 429 and 503.", schema: {type: integer}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error:
          type: object
          required: [code, message]
          properties:
            message: {type: string}
            code:
              enum: [bad_request, unauthorized, forbidden, suspended, not_found, method_not_allowed, slow_client, killed,
                not_a_file, conflict, state_lost, link_failed, too_large, rate_limited, cpu_quota, too_many_repls, internal, busy, no_room, paused,
                draining, unavailable, workspace_quota, disk_full]
    CheckRequest:
      type: object
      additionalProperties: false
      required: [code]
      properties:
        <<: &request
          code: {type: string}
          args: {type: array, items: {type: string}, description: "Becomes sys.argv[1:]."}
          stdin: {type: string}
          inputs: {type: object, description: JSON values to bind as global variables.}
          module: {type: string, description: "Runs this module as python -m does. The code must be empty, and a step takes none."}
          input_types: {type: object, description: "The types of the inputs that stand for more than plain JSON, by name."}
          tools: {type: array, maxItems: 1000, items: {type: string}, description: Names to bind to functions that the caller serves.}
          stream: {type: boolean, description: Sends the output as it is printed.}
          limits: {$ref: "#/components/schemas/Limits"}
        path:
          type: string
          maxLength: 1024
          description: >-
            Judges the code by itself, as a file of this name, which is never opened; .ipynb and .md select those
            formats. Without it, the verdict is the one that a run would get.
    Event:
      type: object
      description: Has one of its properties. The last line is the result or an error.
      properties:
        output:
          type: object
          properties: {stream: {enum: [stdout, stderr]}, text: {type: string}}
        tool_call:
          type: object
          properties:
            run: {type: string}
            number: {type: integer}
            name: {type: string}
            args: {type: array}
            kwargs: {type: object}
            order: {type: array, items: {type: string}, description: The keys of kwargs as the code gave them.}
            types: {type: object, description: The types of the object that holds args and kwargs.}
        result: {$ref: "#/components/schemas/Result"}
        error: {$ref: "#/components/schemas/Error/properties/error"}
    RunRequest:
      type: object
      additionalProperties: false
      required: [code]
      properties: *request
    Limits:
      type: object
      description: >-
        Bytes, seconds or counts. A request may also give text such as "512MiB" or "5s". It may lower a limit;
        raising one is a 400.
      additionalProperties: false
      properties:
        memory: &amount {type: [number, string]}
        timeout: *amount
        cpus: *amount
        cpu_time: *amount
        processes: *amount
        open_files: *amount
        disk: *amount
        files: *amount
        tmp: *amount
        output: *amount
        io_rate: *amount
        network_bytes: *amount
        network_rate: *amount
        network_connections: *amount

    Verdict: {enum: [allow, warn, deny]}
    RunStatus: {enum: [exited, signaled, timeout, cpu, memory, processes, disk, output, network, cancelled]}
    Lines: {type: array, items: {type: string}}
    Result:
      type: object
      required: [version, verdict, files]
      properties:
        version: {const: 1}
        verdict: {$ref: "#/components/schemas/Verdict"}
        files:
          type: array
          items:
            type: object
            required: [path, verdict, findings]
            properties:
              path: {type: string}
              verdict: {$ref: "#/components/schemas/Verdict"}
              findings: {type: array, items: {$ref: "#/components/schemas/Finding"}}
        run: {$ref: "#/components/schemas/Run"}
        feedback: {type: string, description: A short text for the model that wrote the code.}
        observation: {type: string, description: "The feedback, output, value and files as one text of at most 16,000 bytes, for that model."}
    Finding:
      type: object
      description: Lines and columns count from 1, columns in characters, and the end is exclusive.
      required: [rule, level, message, help, line, column, end_line, end_column]
      properties: &finding
        rule: {type: string}
        level: {enum: [warn, deny]}
        message: {type: string}
        help: {type: string}
        line: {type: integer}
        column: {type: integer}
        end_line: {type: integer}
        end_column: {type: integer}
        cell: {type: integer}
        runtime: {type: boolean, description: It was found while the code ran.}
    Run:
      type: object
      required: [status, exit_code, stdout, stderr, value, files, usage, enforcement, changes, notes]
      properties:
        status: {$ref: "#/components/schemas/RunStatus"}
        exit_code: {type: integer}
        stdout: {type: string}
        stderr: {type: string}
        signal: {type: string}
        truncated: {type: boolean, description: The output was cut at its limit.}
        value: {description: "The last expression's value in its plain JSON form."}
        value_types: {type: object, description: "What the value stands for, such as a tuple, a date or a repr. Absent for plain JSON."}
        tool_calls:
          type: array
          items:
            type: object
            required: [name, seconds]
            properties: {name: {type: string}, seconds: {type: number}, error: {type: string}}
        value_repr: {type: string}
        exception:
          type: object
          properties: {type: {type: string}, message: {type: string}, line: {type: integer}}
        limit: &limit
          type: object
          description: The limit that ended the run.
          properties: {name: {type: string}, flag: {type: string}, value: {type: string}, line: {type: integer}}
        files:
          type: array
          description: The files that the run created or changed, then its figures.
          items:
            type: object
            required: [path, media_type, size]
            properties:
              path: {type: string}
              media_type: {type: string}
              size: {type: integer}
              data: {type: string, contentEncoding: base64, description: Left out once the files exceed the output limit.}
              figure: {type: boolean}
        usage: &runUsage
          type: object
          properties:
            wall_seconds: {type: number}
            cpu_seconds: {type: number}
            peak_memory_bytes: {type: integer}
            peak_processes: {type: integer}
            bytes_read: {type: integer}
            bytes_written: {type: integer}
            memory_bytes: {type: integer, description: "In use at present, where that is known."}
            tmp_bytes: {type: integer, description: "In /tmp at present, where that is known."}
            blocked_syscalls: {$ref: "#/components/schemas/Lines"}
            network:
              type: object
              description: The traffic to named hosts. It is left out if the server names none.
              properties:
                connections: {type: integer}
                refusals: {type: integer}
                bytes_sent: {type: integer}
                bytes_received: {type: integer}
                hosts:
                  type: array
                  items:
                    type: object
                    properties:
                      host: {type: string}
                      port: {type: integer}
                      grant: {type: string, description: The entry of the server's list that covers the host.}
                      connections: {type: integer}
                      refusals: {type: integer}
                      bytes_sent: {type: integer}
                      bytes_received: {type: integer}
        enforcement: {type: object, additionalProperties: {enum: [hard, polled, absent]}}
        changes: {$ref: "#/components/schemas/Changes"}
        set_aside: {$ref: "#/components/schemas/Changes"}
        history: {type: string, description: "The id of the run's entry in the history, if it has one."}
        deleted: {type: integer, description: How many files that existed before were deleted.}
        overwritten: {type: integer, description: How many files that existed before were overwritten.}
        notes: {$ref: "#/components/schemas/Lines"}
        warnings: {$ref: "#/components/schemas/Lines"}
        caveats: {$ref: "#/components/schemas/Lines"}
        diff: {type: string, description: "Set only by a dry run, which a server never makes."}
        error: {type: string, description: "Why the writes were not kept as the program left them. The exit code is 125."}
        state_lost: {type: boolean, description: "The REPL's interpreter has ended, so the next step starts fresh."}

    Changes:
      type: array
      items:
        type: object
        required: [path, kind, size]
        properties: {path: {type: string}, kind: {enum: [created, changed, deleted]}, size: {type: integer}}
    HistoryEntry:
      type: object
      required: [id, time, action, label, stopped, changes, set_aside]
      properties:
        id: {type: string}
        time: {type: string, format: date-time}
        action: {enum: [run, step, undo, apply]}
        label: {type: string, description: "The program, or the id of the entry that was undone or applied."}
        stopped: {type: boolean, description: The run did not end by itself.}
        changes: {$ref: "#/components/schemas/Changes"}
        set_aside: {$ref: "#/components/schemas/Changes"}
        left: {type: array, items: {type: string}, description: Files left alone because another program changed or removed them.}

    REPL:
      type: object
      required: [id, limits, busy, last_used]
      properties:
        id: {type: string}
        limits: {$ref: "#/components/schemas/Limits"}
        busy: {type: boolean}
        opened: {type: string, format: date-time}
        last_used: {type: string, format: date-time}
    Entry:
      type: object
      required: [path, type, size, modified]
      properties:
        path: {type: string}
        type: {enum: [file, directory, link, other]}
        size: {type: integer}
        modified: {type: string, format: date-time}
    Size:
      type: object
      required: [bytes, files]
      properties: {bytes: {type: integer}, files: {type: integer}}
    OwnUsage:
      type: object
      required: [user, cpu_seconds, cpu_quota_seconds, workspace, workspace_quota, suspended, limits, grants]
      properties:
        <<: &usage
          user: {type: string}
          cpu_seconds: {type: number, description: Used since 00:00 UTC.}
          cpu_quota_seconds: {type: number}
          workspace: {$ref: "#/components/schemas/Size"}
          workspace_quota: {$ref: "#/components/schemas/Size"}
          suspended: {type: boolean}
        limits: {$ref: "#/components/schemas/Limits"}
        grants: {$ref: "#/components/schemas/Lines"}

    Status:
      type: object
      required: [mode, started, memory_reserved_bytes, memory_budget_bytes, runs, users, recent, alerts, load]
      properties:
        mode: {enum: [ok, paused, draining]}
        started: {type: string, format: date-time}
        time: {type: string, format: date-time}
        since: {type: string, format: date-time, description: The start of the period.}
        memory_reserved_bytes: {type: integer}
        memory_budget_bytes: {type: integer}
        runs: {type: array, items: {$ref: "#/components/schemas/LiveRun"}}
        users:
          type: array
          items:
            type: object
            description: Checks, runs and all that follows up to written_bytes cover the period.
            properties:
              <<: *usage
              checks: {type: integer}
              runs: {type: integer}
              denials: {type: integer}
              limit_hits: {type: integer}
              refusals: {type: integer, description: Requests that were answered with an error.}
              run_cpu_seconds: {type: number}
              run_memory_bytes: {type: integer, description: "The peaks of the runs, added up."}
              written_bytes: {type: integer}
              repls: {type: integer}
              revoked: {type: boolean, description: The user has no token.}
              problem: {type: string, description: What is wrong with the user's stored records.}
        recent: {type: array, description: "The newest 20, as /v1/admin/runs lists them.", items: {$ref: "#/components/schemas/Outcome"}}
        alerts: {type: array, description: Of the last 24 hours., items: {$ref: "#/components/schemas/Alert"}}
        replicas:
          type: array
          description: Left out for a lone server.
          items:
            type: object
            properties:
              name: {type: string}
              mode: {enum: [ok, paused, draining, unreachable]}
              memory_reserved_bytes: {type: integer}
              memory_budget_bytes: {type: integer}
        load:
          type: array
          description: The period in at most 60 equal stretches. Memory and the queue are their highest in each.
          items:
            type: object
            properties:
              time: {type: string, format: date-time}
              runs: {type: integer}
              denials: {type: integer}
              limit_hits: {type: integer}
              memory_reserved_bytes: {type: integer}
              queued: {type: integer}
    LiveRun:
      type: object
      required: [id, user, action, state, seconds, limits, samples, code]
      properties:
        id: {type: string}
        user: {type: string}
        replica: {type: string}
        action: {enum: [run, step]}
        state: {enum: [queued, running]}
        seconds: {type: number, description: Spent in this state.}
        limits: {$ref: "#/components/schemas/Limits"}
        samples:
          type: array
          items:
            type: object
            properties: {seconds: {type: number}, memory_bytes: {type: integer}, cpu_seconds: {type: number}}
        code: {type: string, description: The first 2 KiB.}
    Outcome:
      type: object
      description: Without `code`, the code is gone. With a `status` and without `stdout`, the output is gone.
      required: [time, started, id, user, action, verdict, path, findings]
      properties:
        time: {type: string, format: date-time, description: When it ended.}
        started: {type: string, format: date-time, description: When it was received.}
        id: {type: string}
        user: {type: string}
        action: {enum: [check, run, step]}
        verdict: {$ref: "#/components/schemas/Verdict"}
        path: {type: string, description: The name that findings give to the submitted code.}
        findings:
          type: array
          description: Denials first.
          items:
            type: object
            properties:
              <<: *finding
              path: {type: string}
        findings_omitted: {type: integer}
        rules: {$ref: "#/components/schemas/Lines"}
        status: {$ref: "#/components/schemas/RunStatus"}
        exit_code: {type: integer}
        limit: *limit
        stopped: {type: string, description: Why the server cancelled it.}
        usage: *runUsage
        replica: {type: string}
        open_network: {type: boolean, description: "The whole network was granted, so `usage` names no hosts."}
        changes: {$ref: "#/components/schemas/Changes"}
        set_aside: {$ref: "#/components/schemas/Changes"}
        changes_omitted: {type: integer}
        history: {type: string}
        code: {type: string}
        code_omitted: {type: integer, description: The bytes that followed.}
        finding_lines: {type: array, items: {type: string}, description: "The line of each finding, in the same order."}
        stdout: {type: string}
        stdout_omitted: {type: integer, description: The bytes between `stdout` and `stdout_end`.}
        stdout_end: {type: string}
        stderr: {type: string}
        stderr_omitted: {type: integer}
        stderr_end: {type: string}
        value_repr: {type: string}
        notes: {$ref: "#/components/schemas/Lines"}
    Alert:
      type: object
      required: [time, user, signal, value, usual, message]
      properties:
        since: {type: string, format: date-time, description: When the last window began.}
        time: {type: string, format: date-time}
        user: {type: string}
        signal: {enum: [denials, limit_hits, cpu_seconds, memory_mib, written_mib]}
        value: {type: number, description: The total of the last window.}
        usual: {type: number, description: The mean of the twelve windows before it.}
        message: {type: string}
