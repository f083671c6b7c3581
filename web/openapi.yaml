openapi: 3.1.0
info:
  title: Skep
  version: "1"
  description: |
    Within version 1, routes, keys, event types and error codes are only ever added, so ignore those
    that you do not know. A request's body may hold only the keys that are listed here.

    Numbers to factor, their factors and cursors are strings. In a tuple, an integer beyond 2^53 is
    {"$int": "DIGITS"}.
servers:
  - url: /api/v1
security:
  - token: []
paths:
  /pair:
    post:
      summary: Use up a phone's invitation
      description: |
        The reply sets a cookie. Its value is a token. Once that has come with a Skep-Key field or a
        `key` query, here or on any route, it counts only with the same one. If the request has the
        cookie of an earlier pairing, the new member replaces that one.
      security: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [secret, nonce, name]
              properties:
                secret: { type: string, description: "What follows the # in the link" }
                nonce: { type: string, minLength: 16, description: "Random. With the same one, the request can be repeated" }
                name: { type: string, description: A number is added if it is taken }
      responses:
        "204": { description: Paired }
        default: { $ref: "#/components/responses/Error" }
  /session:
    get:
      summary: Who the caller is
      responses:
        "200":
          description: The caller
          content:
            application/json:
              schema:
                type: object
                required: [name, commands, share, version]
                properties:
                  name: { type: string }
                  commands: { type: boolean, description: It may post commands }
                  share: { type: boolean, description: This server has a shared folder }
                  version: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /openapi.yaml:
    get:
      summary: This description
      responses:
        "200": { description: The file, content: { text/plain: {} } }
        default: { $ref: "#/components/responses/Error" }
  /jobs:
    get:
      summary: List jobs, newest first
      parameters:
        - { name: limit, in: query, schema: { type: integer, minimum: 0, maximum: 1000, default: 50 } }
        - { name: offset, in: query, schema: { type: integer, minimum: 0, default: 0 } }
        - { name: state, in: query, schema: { $ref: "#/components/schemas/State" } }
        - { name: q, in: query, description: "Text in the id, the kind or the title", schema: { type: string } }
      responses:
        "200":
          description: A page of the matches
          content:
            application/json:
              schema:
                type: object
                required: [jobs, total]
                properties:
                  jobs: { type: array, items: { $ref: "#/components/schemas/Job" } }
                  total: { type: integer }
        default: { $ref: "#/components/responses/Error" }
    post:
      summary: Post a job
      description: |
        It answers once the job is safe on disk, and posts it even if the caller leaves meanwhile.
        With an id or an Idempotency-Key, the request can be repeated and makes no second job.
      parameters: [{ $ref: "#/components/parameters/IdempotencyKey" }]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Submission" } } }
      responses:
        "201": { $ref: "#/components/responses/Job" }
        "200": { $ref: "#/components/responses/Job", description: The same job already had that id }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: A job's status
      parameters:
        - { name: wait, in: query, description: Seconds to wait for it to end, schema: { type: integer, minimum: 0, maximum: 3600 } }
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      summary: Stop a job, and remove it with its inputs and its answer
      responses:
        "204": { description: Removed }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/cancel:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      summary: Cancel a job that is neither done nor failed
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/retry:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    post:
      summary: Run what a failed or cancelled job has left undone
      responses:
        "200": { $ref: "#/components/responses/Job" }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/preview:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: A look at the answer, of bounded size
      responses:
        "200":
          description: The preview is null while there is nothing to see
          content:
            application/json:
              schema:
                type: object
                required: [kind, preview]
                properties:
                  kind: { type: string }
                  preview:
                    oneOf:
                      - { type: "null" }
                      - { $ref: "#/components/schemas/Factors" }
                      - { $ref: "#/components/schemas/Spectrum" }
                      - { $ref: "#/components/schemas/HeatMap" }
                      - { $ref: "#/components/schemas/Items" }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/logs:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: The end of what a job's commands have written
      parameters:
        - { name: tail, in: query, description: Bytes, schema: { type: integer, minimum: 0, maximum: 1048576, default: 65536 } }
      responses:
        "200":
          description: The file logs.txt has all of it
          content:
            application/json:
              schema:
                type: object
                required: [text, complete]
                properties: { text: { type: string }, complete: { type: boolean } }
        default: { $ref: "#/components/responses/Error" }
  /jobs/{id}/files/{path}:
    parameters:
      - { $ref: "#/components/parameters/Id" }
      - name: path
        in: path
        required: true
        description: One of the job's `files`; or of commands, answer/NAME, input/NAME or item/NUMBER/NAME
        schema: { type: string }
    get:
      summary: Download an answer or an input
      responses:
        "200": { $ref: "#/components/responses/File" }
        "206": { $ref: "#/components/responses/File" }
        default: { $ref: "#/components/responses/Error" }
  /blobs:
    post:
      summary: Upload data in one request
      description: The blob stays for a day, and for as long as a tuple refers to it.
      requestBody: { required: true, content: { application/octet-stream: {} } }
      responses:
        "201":
          description: Safe on disk
          content: { application/json: { schema: { $ref: "#/components/schemas/Blob" } } }
        default: { $ref: "#/components/responses/Error" }
  /blobs/{id}:
    parameters: [{ $ref: "#/components/parameters/Id" }]
    get:
      summary: Download a blob
      responses:
        "200": { $ref: "#/components/responses/File" }
        "206": { $ref: "#/components/responses/File" }
        default: { $ref: "#/components/responses/Error" }
  /uploads/{id}:
    description: An upload that can be resumed. The caller chooses the id, and has it to itself.
    parameters: [{ $ref: "#/components/parameters/Id" }]
    put:
      summary: Begin an upload, or learn how far it has come
      description: It is kept for a day from this request.
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [size], properties: { size: { type: integer, minimum: 0 } } }
      responses:
        "200": { $ref: "#/components/responses/Upload" }
        default: { $ref: "#/components/responses/Error" }
    patch:
      summary: Send more of it
      description: What arrives is kept even if the request is cut.
      parameters:
        - { name: offset, in: query, description: "It must equal `received`", schema: { type: integer, default: 0 } }
      requestBody: { required: true, content: { application/octet-stream: {} } }
      responses:
        "200": { $ref: "#/components/responses/Upload" }
        default: { $ref: "#/components/responses/Error" }
    delete:
      summary: Let it go. A job that was posted from it keeps its own copy
      responses:
        "204": { description: Gone }
        default: { $ref: "#/components/responses/Error" }
  /share:
    get:
      summary: List the shared folder, or one within it
      parameters: [{ name: path, in: query, schema: { type: string } }]
      responses:
        "200":
          description: "Folders first, then by name"
          content:
            application/json:
              schema:
                type: object
                required: [entries]
                properties:
                  entries:
                    type: array
                    items:
                      type: object
                      required: [name, folder, size]
                      properties: { name: { type: string }, folder: { type: boolean }, size: { type: integer } }
        default: { $ref: "#/components/responses/Error" }
  /devices:
    get:
      summary: The grid's devices
      responses:
        "200":
          description: The root first, then by name
          content:
            application/json:
              schema:
                type: object
                required: [devices]
                properties: { devices: { type: array, items: { $ref: "#/components/schemas/Device" } } }
        default: { $ref: "#/components/responses/Error" }
  /events:
    get:
      summary: Follow changes, as server-sent events
      description: |
        | Event | Data |
        |---|---|
        | reset | {}. It comes first, and whenever too much has changed to tell: read what you show again |
        | job | A Job that is new or has changed. States that pass quickly may be skipped |
        | removed | {"id": ID} |
        | devices | As GET /devices gives them |
        | ping | {}. This or `devices` comes every two seconds |
      responses:
        "200": { description: The stream, content: { text/event-stream: {} } }
        default: { $ref: "#/components/responses/Error" }
  /tuples/out:
    post:
      summary: Write a tuple
      parameters: [{ $ref: "#/components/parameters/IdempotencyKey" }]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [tuple]
              properties:
                space: { $ref: "#/components/schemas/Space" }
                tuple: { $ref: "#/components/schemas/Tuple" }
                ttl: { $ref: "#/components/schemas/Duration" }
      responses:
        "204": { description: Safe on disk }
        default: { $ref: "#/components/responses/Error" }
  /tuples/rd:
    post:
      summary: Copy the oldest match
      requestBody: { $ref: "#/components/requestBodies/Match" }
      responses:
        "200": { $ref: "#/components/responses/Match" }
        default: { $ref: "#/components/responses/Error" }
  /tuples/in:
    post:
      summary: Take the oldest match
      description: It is removed only once the caller has taken the reply, which ends the connection.
      parameters: [{ $ref: "#/components/parameters/IdempotencyKey" }]
      requestBody: { $ref: "#/components/requestBodies/Match" }
      responses:
        "200": { $ref: "#/components/responses/Match" }
        default: { $ref: "#/components/responses/Error" }
  /tuples/list:
    post:
      summary: Copy the matches, oldest first
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [template]
              properties:
                space: { $ref: "#/components/schemas/Space" }
                template: { $ref: "#/components/schemas/Template" }
                limit: { type: integer, minimum: 1, maximum: 1000, default: 100 }
                after: { type: string, description: "The last page's `cursor`" }
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                required: [tuples, more, cursor]
                properties:
                  tuples: { type: array, items: { $ref: "#/components/schemas/Tuple" } }
                  more: { type: boolean }
                  cursor: { type: string }
        default: { $ref: "#/components/responses/Error" }
  /tuples/count:
    post:
      summary: Count the matches
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [template]
              properties:
                space: { $ref: "#/components/schemas/Space" }
                template: { $ref: "#/components/schemas/Template" }
      responses:
        "200":
          description: The number
          content:
            application/json:
              schema: { type: object, required: [count], properties: { count: { type: integer } } }
        default: { $ref: "#/components/responses/Error" }

components:
  securitySchemes:
    token: { type: http, scheme: bearer, description: "From `skep invite --token NAME`" }
  parameters:
    Id: { name: id, in: path, required: true, schema: { type: string } }
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: Any text of the caller's choosing. For a day, the same request with the same key has no second effect
      schema: { type: string }
  requestBodies:
    Match:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [template]
            properties:
              space: { $ref: "#/components/schemas/Space" }
              template: { $ref: "#/components/schemas/Template" }
              timeout: { $ref: "#/components/schemas/Duration", description: "How long to wait, an hour at most. By default it does not" }
  responses:
    Error:
      description: |
        | Status | Codes |
        |---|---|
        | 400 | bad_input, bad_request |
        | 401 | unpaired |
        | 403 | no_commands, refused, wrong_host, wrong_origin, https_only |
        | 404 | not_found, missing_blob |
        | 405 | wrong_method |
        | 408 | stalled |
        | 409 | conflict; busy, after which the request can be repeated |
        | 413, 431 | too_large |
        | 416 | bad_range |
        | 500 | failed |
        | 503 | unavailable |
        | 507 | full |
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error:
                type: object
                required: [code, message]
                properties: { code: { type: string }, message: { type: string } }
    Job:
      description: The job
      content:
        application/json:
          schema:
            allOf: [{ $ref: "#/components/schemas/Job" }]
            required: [files, notes]
            properties:
              files: { type: array, items: { type: string }, description: What can be downloaded now }
              notes: { type: array, items: { type: string }, description: Such as a column that was left out }
    File:
      description: An attachment. If it has an ETag, one range of it can be asked for
      content: { application/octet-stream: {} }
    Upload:
      description: It has a blob once all of it has come
      content:
        application/json:
          schema:
            type: object
            required: [size, received, blob]
            properties:
              size: { type: integer }
              received: { type: integer }
              blob: { oneOf: [{ type: "null" }, { $ref: "#/components/schemas/Blob" }] }
    Match:
      description: The tuple is null if none matched in time
      content:
        application/json:
          schema:
            type: object
            required: [tuple]
            properties: { tuple: { oneOf: [{ type: "null" }, { $ref: "#/components/schemas/Tuple" }] } }
  schemas:
    State: { enum: [queued, running, done, failed, cancelled] }
    Duration: { type: [number, string], description: "Seconds, or such as 500ms, 10m or 2h" }
    Space: { type: string, default: default, description: "It may not start with `skep.`" }
    Tuple:
      type: array
      description: |
        Each field is JSON, in which 2 and 2.0 differ, or one of {"$int": "DIGITS"},
        {"$float": NUMBER | "nan" | "inf" | "-inf"}, {"$bytes": "BASE64URL"} and a blob's `field`.
    Template:
      type: array
      description: |
        As a tuple, with the wildcards {"$type": "any"} and {"$type": TYPE}, where TYPE is nil, bool,
        int, float, string, bytes, blob, list or map. The empty template matches every tuple.
    Input:
      type: string
      description: "blob:ID[/NAME], program:ID/NAME (a blob that can be run), share:PATH or job:ID[/PATH]"
    Submission:
      type: object
      description: The keys are the options of the kind's command, which its --help explains.
      required: [kind]
      properties:
        kind: { type: string, description: "factor, fft, matmul, run, or a kind that a device has through --kernel" }
        args: { type: object, description: "A user's kind: its arguments. It takes any number of inputs" }
        id: { type: string }
        tasks: { type: integer }
        priority: { type: integer }
        deadline: { $ref: "#/components/schemas/Duration" }
        timeout: { $ref: "#/components/schemas/Duration" }
        keep: { $ref: "#/components/schemas/Duration" }
        "on": { type: array, items: { type: string } }
        guests: { type: boolean }
        inputs: { type: array, items: { $ref: "#/components/schemas/Input" }, description: "fft: one. matmul: two. factor: lists of numbers" }
        numbers: { type: array, items: { type: [string, integer] }, description: "factor. One bad number refuses the job" }
        inverse: { type: boolean, description: fft }
        column: { type: [string, integer], description: fft }
        axis: { enum: [0, 1], description: fft }
        rate: { type: [number, string], description: fft }
        time: { type: [string, integer], description: fft }
        fill: { enum: [zero, nan, previous, linear], description: fft and matmul }
        decimal: { enum: [point, comma], description: fft and matmul }
        delimiter: { type: string, description: fft and matmul }
        header: { type: boolean, description: fft and matmul }
        skip_rows: { type: integer, description: fft and matmul }
        command: { type: array, items: { type: string }, description: run }
        shell: { type: boolean, description: run }
        each: { type: array, items: { $ref: "#/components/schemas/Input" }, description: run }
        lines: { $ref: "#/components/schemas/Input", description: run }
        range: { type: string, description: run }
        params: { type: array, items: { type: string }, description: run }
        send: { type: array, items: { $ref: "#/components/schemas/Input" }, description: run }
        collect: { type: array, items: { type: string }, description: run }
        hidden: { type: boolean, description: run }
        "null": { type: boolean, description: run }
        stdin: { $ref: "#/components/schemas/Input", description: "run, with no items" }
        header_once: { type: boolean, description: run }
        task_timeout: { $ref: "#/components/schemas/Duration", description: "run, and users' kinds" }
        task_output: { type: [integer, string], description: run }
        task_slots: { type: [integer, string], description: run }
        task_memory: { type: [integer, string], description: run }
        arch: { type: string, description: run }
        spares: { type: boolean, description: run }
    Job:
      type: object
      description: As `skep status --json` prints it.
      required: [id, kind, title, state, waiting_for, reason, split, searching, tasks, devices, excluded, composer, retries, age_seconds, took_seconds, seconds_left, due_seconds]
      properties:
        id: { type: string }
        kind: { type: string }
        title: { type: string }
        state: { $ref: "#/components/schemas/State" }
        waiting_for: { type: [string, "null"], description: Why nothing moves }
        reason: { type: [string, "null"], description: Why it failed or was cancelled }
        split: { type: [string, "null"] }
        searching: { type: boolean, description: "It cannot know how many tasks it will take, so the total says little" }
        tasks:
          type: object
          required: [total, done, failed]
          properties: { total: { type: integer }, done: { type: integer }, failed: { type: integer } }
        devices:
          type: array
          items: { type: object, required: [name, tasks], properties: { name: { type: string }, tasks: { type: integer } } }
        excluded:
          type: array
          items: { type: object, required: [name, reason], properties: { name: { type: string }, reason: { type: string } } }
        composer: { type: [string, "null"] }
        retries: { type: integer }
        age_seconds: { type: number }
        took_seconds: { type: [number, "null"] }
        seconds_left: { type: [number, "null"] }
        due_seconds: { type: [number, "null"], description: The age at which it is due }
    Device:
      type: object
      description: As `skep devices --json` prints it.
      required: [name, online, root, guest, phone, roles, score, paused, charge, on_battery, slots, busy, running, cluster]
      properties:
        name: { type: string }
        online: { type: boolean }
        root: { type: boolean }
        guest: { type: boolean }
        pilot: { type: boolean }
        phone: { type: boolean, description: "A browser or a token, which is never online" }
        roles: { type: array, items: { type: string } }
        score: { type: number }
        scores: { type: object, description: "For each role, the terms of its score" }
        paused: { type: [string, "null"] }
        load: { type: number }
        charge: { type: [number, "null"], description: From 0 to 1 }
        on_battery: { type: boolean }
        temperature: { type: [number, "null"] }
        trust: { type: number }
        slots: { type: integer }
        busy: { type: integer }
        running: { type: object, additionalProperties: { type: integer }, description: "Tasks, by their job's id" }
        cluster: { type: [string, "null"] }
        kinds: { type: array, items: { type: string }, description: Those that it can run }
        memory: { type: integer }
        arch: { type: string }
        version: { type: string }
        allows_commands: { type: boolean }
    Blob:
      type: object
      required: [id, size, input, field]
      properties:
        id: { type: string, description: "Its SHA-256, a dash, and its size" }
        size: { type: integer }
        input: { $ref: "#/components/schemas/Input" }
        field: { type: object, description: The same blob as a field of a tuple }
    Factors:
      type: object
      required: [count, lines]
      properties:
        count: { type: integer }
        lines:
          type: array
          maxItems: 200
          items:
            type: object
            required: [number, primes, composites]
            properties:
              number: { type: string }
              primes: { type: array, items: { type: string } }
              composites: { type: array, items: { type: string } }
    Spectrum:
      type: object
      required: [length, frequency_unit, period_unit, signals, signals_left_out, outlines]
      properties:
        length: { type: integer }
        rate: { type: number }
        frequency_unit: { type: string }
        period_unit: { type: string }
        signals:
          type: array
          items:
            type: object
            required: [name, finite, peaks]
            properties:
              name: { type: string }
              finite: { type: boolean }
              peaks:
                type: array
                items:
                  type: object
                  required: [bin, frequency, period, amplitude]
                  properties: { bin: { type: integer }, frequency: { type: number }, period: { type: number }, amplitude: { type: number } }
        signals_left_out: { type: integer }
        outlines:
          description: For each signal, pairs of frequency and amplitude
          type: array
          items: { type: array, items: { type: array, items: { type: number } } }
    HeatMap:
      type: object
      required: [rows, columns, element, cells]
      properties:
        rows: { type: integer }
        columns: { type: integer }
        element: { type: string }
        cells:
          description: "At most 96 by 96. Each is its block's entry that is farthest from zero, or null for NaN and infinity"
          type: array
          items: { type: array, items: { type: [number, "null"] } }
    Items:
      type: object
      required: [count, items]
      properties:
        count: { type: integer }
        items:
          description: Failures first
          type: array
          maxItems: 100
          items:
            type: object
            required: [number, label, device, failure, stdout, stderr, file_count, files]
            properties:
              number: { type: integer }
              label: { type: string }
              device: { type: string }
              failure: { type: [string, "null"] }
              stdout: { type: string, description: Its end }
              stderr: { type: string, description: Its end }
              file_count: { type: integer }
              files:
                type: array
                items:
                  type: object
                  required: [name, path, size]
                  properties: { name: { type: string }, path: { type: string }, size: { type: integer } }
