openapi: 3.0.3
info:
  title: humangate
  version: "1"
  description: >
    Reads gates, the audit trail, what landed and statistics, and takes reports. Later releases may add fields and
    values; they remove none. A route whose token is not configured answers 404.
  license: {name: MIT}
servers:
  - url: /api/v1
security:
  - reader: []

paths:
  /gates:
    get:
      operationId: listGates
      summary: List gates by opening time. Each has at most 100 of its files.
      parameters:
        - $ref: "#/components/parameters/forge"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/number"
        - name: state
          in: query
          explode: false
          schema: {type: array, items: {$ref: "#/components/schemas/State"}}
        - name: outcome
          in: query
          explode: false
          schema: {type: array, items: {$ref: "#/components/schemas/Outcome"}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/order"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of gates.
          content:
            application/json:
              schema:
                type: object
                required: [gates]
                properties:
                  gates: {type: array, items: {$ref: "#/components/schemas/ListedGate"}}
                  next_cursor: {$ref: "#/components/schemas/Cursor"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/StoreDown"}

  /gates/{gate_id}:
    get:
      operationId: getGate
      summary: One gate, with all its files.
      parameters:
        - {name: gate_id, in: path, required: true, schema: {$ref: "#/components/schemas/GateID"}}
      responses:
        "200":
          description: The gate.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Gate"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/StoreDown"}

  /audit:
    get:
      operationId: listEvents
      summary: List audit events by when they were written.
      parameters:
        - $ref: "#/components/parameters/forge"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/number"
        - {name: gate_id, in: query, schema: {$ref: "#/components/schemas/GateID"}}
        - {name: type, in: query, explode: false, schema: {type: array, items: {type: string}}}
        - {name: actor, in: query, description: A login as it was at the time., schema: {type: string}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - $ref: "#/components/parameters/order"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of events.
          content:
            application/json:
              schema:
                type: object
                required: [events]
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  next_cursor: {$ref: "#/components/schemas/Cursor"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/StoreDown"}

  /landings:
    get:
      operationId: listLandings
      summary: List the first-parent commits of a repository's gated branches, by when they landed.
      parameters:
        - $ref: "#/components/parameters/forge"
        - {name: repo, in: query, required: true, description: "owner/name, as it is named now.", schema: {type: string}}
        - name: outcome
          in: query
          explode: false
          schema: {type: array, items: {$ref: "#/components/schemas/LandingOutcome"}}
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
        - {name: wait, in: query, description: "Have the branches looked at now, and wait up to 25 s for that.", schema: {type: boolean, default: false}}
        - $ref: "#/components/parameters/order"
        - $ref: "#/components/parameters/limit"
        - $ref: "#/components/parameters/cursor"
      responses:
        "200":
          description: A page of commits.
          content:
            application/json:
              schema:
                type: object
                required: [commits, complete]
                properties:
                  commits: {type: array, items: {$ref: "#/components/schemas/Landing"}}
                  complete: {type: boolean, description: "The account reaches until, or else the time of the request."}
                  accounted_through: {type: string, format: date-time, description: All that had landed by then is accounted for.}
                  problem: {type: string, description: Why the account goes no further.}
                  next_cursor: {$ref: "#/components/schemas/Cursor"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/StoreDown"}

  /stats:
    get:
      operationId: getStats
      summary: Statistics of a period, by default the last 30 days.
      parameters:
        - $ref: "#/components/parameters/forge"
        - $ref: "#/components/parameters/repo"
        - $ref: "#/components/parameters/since"
        - $ref: "#/components/parameters/until"
      responses:
        "200":
          description: The figures in all, by repository and by day.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Stats"}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "503": {$ref: "#/components/responses/StoreDown"}

  /repos/{forge}/{owner}/{repo}/pulls/{n}/reports:
    post:
      operationId: postReport
      summary: Add to what a reporter has said of a pull request. Nothing can be taken back.
      security:
        - reporter: []
      parameters:
        - {name: forge, in: path, required: true, schema: {$ref: "#/components/schemas/Forge"}}
        - {name: owner, in: path, required: true, schema: {type: string}}
        - {name: repo, in: path, required: true, schema: {type: string}}
        - {name: "n", in: path, required: true, schema: {type: integer, minimum: 1}}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                run: {type: string, description: The id of the agent's run.}
                session_taint: {$ref: "#/components/schemas/Texts"}
                sources: {$ref: "#/components/schemas/Texts"}
                escalate: {type: boolean, description: Call for a person. It sets a hold.}
                reason: {type: string}
      responses:
        "202":
          description: The report is stored, and will be applied.
          content:
            application/json:
              schema:
                type: object
                required: [source]
                properties:
                  source: {type: string, description: The name under which it is shown.}
        "400": {$ref: "#/components/responses/Malformed"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413":
          description: The body is over 64 KiB.
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "503": {$ref: "#/components/responses/StoreDown"}

components:
  securitySchemes:
    reader: {type: http, scheme: bearer, description: HUMANGATE_API_TOKEN}
    reporter: {type: http, scheme: bearer, description: A token from HUMANGATE_REPORTER_TOKENS}

  parameters:
    forge: {name: forge, in: query, schema: {$ref: "#/components/schemas/Forge"}}
    repo: {name: repo, in: query, description: "owner/name, as it is named now.", schema: {type: string}}
    number: {name: number, in: query, description: A pull request of repo., schema: {type: integer, minimum: 1}}
    since: {name: since, in: query, description: "From this time (RFC 3339), or the start of this date in UTC.", schema: {type: string}}
    until: {name: until, in: query, description: "To just before this time, or the start of this date in UTC.", schema: {type: string}}
    order: {name: order, in: query, schema: {type: string, enum: [desc, asc], default: desc}}
    limit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 50}}
    cursor: {name: cursor, in: query, schema: {$ref: "#/components/schemas/Cursor"}}

  responses:
    Malformed:
      description: A parameter or the body is wrong.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Unauthorized:
      description: The token is missing, wrong, or of the other kind.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    NotFound:
      description: There is no such gate, repository or pull request, or the route is off.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    StoreDown:
      description: The store doesn't answer. Try again.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}

  schemas:
    Error:
      type: object
      required: [message]
      properties:
        message: {type: string, description: "What happened, and what to do."}
    Cursor:
      type: string
      description: Where the next page starts. The last page has none; any other may be short or empty.
    Forge: {type: string, enum: [github, gitea]}
    GateID: {type: string, pattern: "^[0-9a-f]{32}$"}
    Hash: {type: string, pattern: "^[0-9a-f]{64}$"}
    Time: {type: string, format: date-time}
    Texts: {type: array, items: {type: string}}
    Path:
      type: string
      description: A name that is not UTF-8, or starts with a double quote, is given in double quotes with Go's escapes.
    State:
      type: string
      enum: [waiting, narrowed, changes_requested, approved, denied, expired, ended]
      description: A gate has ended once a push, retarget, policy edit, close or merge has made it void.
    Outcome:
      type: string
      enum: [waiting, narrowed, changes_requested, approved, denied, expired]
      description: The state that a gate has, or had when it ended.
    Cause:
      type: string
      enum: [threshold, lines, deletions, protected, guard, stale_path, rule, lease_paths, lease_budget, lease_ended,
        classifier, hold, invalid_policy, breaks_policy, breaks_base]
    Findings:
      type: array
      description: What the policy's guards found, by guard and then by path.
      items:
        type: object
        required: [guard, path, text]
        properties:
          guard:
            type: string
            enum: [agent-files, install-scripts, dependency-sources, binaries, removed-tests, huge-files, new-dependencies, go-vendor]
          path: {$ref: "#/components/schemas/Path"}
          line: {type: integer, description: In the new version; absent if it is about the whole file.}
          text: {type: string, description: "What the file does, to follow its path. It may quote the author's words."}
          base: {type: boolean, description: Only the base policy has that guard.}
    Person:
      type: object
      required: [id, login]
      properties:
        id: {type: integer, format: int64}
        login: {type: string}
        bot: {type: boolean, description: "A machine account, or an app acting for the person."}

    Gate:
      type: object
      required: [gate_id, forge, repository_id, repository, number, state, outcome, digest, head, author, draft, run, action,
        why, reasons, risk, options, default, opened_at, expires_at, quorums, passkey, reports, decisions, requests, counts,
        files, findings]
      properties:
        gate_id: {$ref: "#/components/schemas/GateID"}
        forge: {$ref: "#/components/schemas/Forge"}
        repository_id: {type: integer, format: int64}
        repository: {type: string, description: owner/name when the gate last changed.}
        number: {type: integer}
        url: {type: string, description: The pull request.}
        page_url: {type: string, description: "The gate's page, if the pages are on."}
        state: {$ref: "#/components/schemas/State"}
        outcome: {$ref: "#/components/schemas/Outcome"}
        digest: {type: string, pattern: "^[0-9a-f]{12}$"}
        head: {type: string}
        author: {$ref: "#/components/schemas/Person"}
        draft: {type: boolean}
        run: {type: string, description: "The latest run of the first reporter that named one, or empty."}
        action:
          type: object
          required: [op, from, into, files_changed, diff_sha256]
          properties:
            op: {type: string, enum: [merge]}
            from: {type: string}
            fork: {type: string, description: "owner/name of the source repository, if it is another."}
            into: {type: string}
            files_changed: {type: integer, description: Counted or not.}
            diff_sha256: {$ref: "#/components/schemas/Hash"}
        why: {type: string}
        reasons:
          type: array
          items:
            type: object
            required: [cause, text]
            properties:
              cause: {$ref: "#/components/schemas/Cause"}
              rule: {type: string}
              base: {type: boolean, description: The base policy asks.}
              text: {type: string}
              detail: {type: string, description: "Paths and quoted words, which may be the author's."}
        risk:
          type: object
          required: [session_taint, sources, destructive, egress, kinds]
          properties:
            session_taint: {$ref: "#/components/schemas/Texts"}
            sources: {$ref: "#/components/schemas/Texts"}
            destructive: {type: boolean, description: The change deletes a counted file.}
            egress: {type: boolean, description: It touches a rule of the kind egress.}
            kinds: {type: array, description: Of all rules that it touches., items: {type: string}}
        options:
          type: array
          description: Where it has deny, an approver can also ask for changes.
          items: {type: string, enum: [approve, approve_narrowed, deny]}
        default: {type: string, enum: [deny]}
        opened_at: {$ref: "#/components/schemas/Time"}
        expires_at: {type: string, format: date-time, nullable: true, description: Null while no timer runs.}
        ended_at: {$ref: "#/components/schemas/Time"}
        ended_why: {type: string}
        quorums:
          type: array
          items:
            type: object
            required: [approvers, approvals, have]
            properties:
              rule: {type: string, description: Absent for the top level's quorum.}
              approvers: {$ref: "#/components/schemas/Texts"}
              approvals: {type: integer, description: One more than the policy's while bar_pushers meets a push by an unknown person.}
              have: {type: integer}
              base: {type: boolean, description: It answers the base policy's reasons.}
              overridden: {type: boolean, description: An override stands in for it.}
        passkey: {type: boolean, description: Only approvals with a passkey count.}
        lease:
          type: object
          required: [login]
          properties:
            login: {type: string}
            paths: {$ref: "#/components/schemas/Texts"}
            files: {type: integer, description: The budget.}
            per: {type: integer, description: The budget's window in seconds.}
            until: {type: string, format: date-time, description: The start of the lease's last day.}
        reports:
          type: array
          items:
            type: object
            required: [source]
            properties:
              source: {type: string}
              runs: {$ref: "#/components/schemas/Texts"}
              session_taint: {$ref: "#/components/schemas/Texts"}
              sources: {$ref: "#/components/schemas/Texts"}
              reasons: {$ref: "#/components/schemas/Texts"}
              escalate: {type: boolean}
              overflown: {type: boolean, description: It said more than is kept.}
        decisions:
          type: array
          items:
            type: object
            required: [type, by, at]
            properties:
              type: {type: string, enum: [approve, delegate, changes, deny]}
              by: {$ref: "#/components/schemas/Person"}
              at: {$ref: "#/components/schemas/Time"}
              passkey: {type: boolean}
              to: {$ref: "#/components/schemas/Person"}
              reason: {type: string, description: A denial's. The text of a request for changes is under requests.}
        overrides:
          type: array
          description: Absent if there is none. With any, a state of approved means overridden, wholly or in part.
          items:
            type: object
            required: [by, at, reason]
            properties:
              by: {$ref: "#/components/schemas/Person"}
              at: {$ref: "#/components/schemas/Time"}
              reason: {type: string}
              passkey: {type: boolean}
        barred_pushers: {type: array, description: Those whom bar_pushers keeps from approving., items: {$ref: "#/components/schemas/Person"}}
        requests:
          type: array
          description: The latest round of requests for changes, oldest first, made on this gate or on one that it follows.
          items:
            type: object
            required: [by, at, text, gate_id, head]
            properties:
              by: {$ref: "#/components/schemas/Person"}
              at: {$ref: "#/components/schemas/Time"}
              text: {type: string, description: "The approver's words, in lines. Empty for a review that has none."}
              gate_id: {$ref: "#/components/schemas/GateID"}
              head: {type: string, description: The commit on which it was made.}
        counts:
          type: object
          required: [changed, counted, weight, scratch, generated]
          properties:
            changed: {type: integer}
            counted: {type: integer}
            weight: {type: integer, description: What meets the threshold. It equals counted unless files are routine or light.}
            scratch: {type: integer}
            generated: {type: integer}
        files:
          type: array
          description: The counted ones first.
          items:
            type: object
            required: [path, op, class, counted]
            properties:
              path: {$ref: "#/components/schemas/Path"}
              from: {$ref: "#/components/schemas/Path"}
              op: {type: string, enum: [added, modified, deleted, renamed]}
              class: {type: string, enum: [protected, scratch, generated, ordinary]}
              counted: {type: boolean}
              must_go: {type: boolean, description: It is outside the approved part of a narrowed gate.}
              marks:
                type: array
                items: {type: string}
                description: Words for a person, as beside the file on the card. Those about its content are there only if the policy has `lines`.
              routine: {type: string, enum: [workflows, lockfiles, notes, versions, go-vendor]}
              not_routine: {type: string, description: Why a routine kind that covers the path doesn't cover this edit.}
              light: {type: boolean}
              findings: {$ref: "#/components/schemas/Findings"}
        files_omitted: {type: integer}
        files_dropped_at: {type: string, format: date-time, description: When the bot's RETENTION dropped this ended gate's files and findings. Both are empty then.}
        findings: {$ref: "#/components/schemas/Findings"}
        findings_omitted: {type: integer}
    ListedGate:
      allOf:
        - $ref: "#/components/schemas/Gate"
        - type: object
          properties:
            title:
              type: string
              maxLength: 200
              description: >
                The pull request's title, on one line. These are the author's words and no evidence, and may hold
                control characters. Absent if it is not known.

    Event:
      type: object
      required: [id, at, type, forge, repository_id, repository, number]
      properties:
        id: {type: string, description: "Unique, and usable as a cursor."}
        at: {type: string, format: date-time, description: "For a command, when it arrived; for a timer, when it was due."}
        type: {type: string, description: api.md lists the types.}
        forge: {$ref: "#/components/schemas/Forge"}
        repository_id: {type: integer, format: int64, description: 0 where the event is about no repository.}
        repository: {type: string}
        number: {type: integer, description: 0 where the event is about no pull request.}
        from: {type: string, description: "The state before, if there was one."}
        to: {type: string, description: "The state after, if there is one."}
        gate_id: {$ref: "#/components/schemas/GateID"}
        diff_sha256: {$ref: "#/components/schemas/Hash"}
        head: {type: string}
        target: {type: string}
        why: {type: string}
        actor: {$ref: "#/components/schemas/Person"}
        source: {type: string, description: "The reporter, the classifier or the operator, where one of them acted."}
        command: {type: string}
        via: {type: string, description: "comment, review, page or sweep."}
        assertion: {type: object, additionalProperties: true, description: "A passkey's signature, and what it signed."}
        files_read:
          type: object
          description: On an approval from a page, how many of the change's files that person had marked as read.
          required: [marked, of]
          properties:
            marked: {type: integer}
            of: {type: integer}
        causes: {type: array, items: {$ref: "#/components/schemas/Cause"}}
        folders: {type: array, items: {$ref: "#/components/schemas/Path"}}
        rules: {type: array, items: {type: string}, description: "On cleared: light, and the routine kinds, that any of its files had."}
        waited_seconds: {type: integer, description: On the event that ends a gate's wait.}

    LandingOutcome:
      type: string
      enum: [clear, approved, overridden, bypassed, unknown]
    Landing:
      type: object
      required: [commit, branch, outcome, at]
      properties:
        commit: {type: string}
        branch: {type: string}
        outcome: {$ref: "#/components/schemas/LandingOutcome"}
        at: {type: string, format: date-time, description: "When it landed, as well as that is known."}
        why: {type: string}
        pull_request: {type: integer}
        by: {type: string, description: "The login of whoever merged or pushed, by the forge's word."}
        approvers: {type: array, items: {type: string}, description: Logins; those who overrode come first.}
        gate_id: {$ref: "#/components/schemas/GateID"}
        diff_sha256: {$ref: "#/components/schemas/Hash"}

    Figures:
      type: object
      required: [pull_requests, gated, gated_share, gates, approved, narrowed, changes_requested, denied, expired,
        overridden, approval_rate, median_seconds_to_decision, p90_seconds_to_decision, files_read]
      properties:
        pull_requests: {type: integer}
        gated: {type: integer}
        gated_share: {type: number, minimum: 0, maximum: 1, nullable: true}
        gates: {type: integer}
        approved: {type: integer}
        narrowed: {type: integer}
        changes_requested: {type: integer}
        denied: {type: integer}
        expired: {type: integer}
        overridden: {type: integer}
        approval_rate: {type: number, minimum: 0, maximum: 1, nullable: true, description: Of all gates that were answered.}
        median_seconds_to_decision: {type: integer, nullable: true}
        p90_seconds_to_decision: {type: integer, nullable: true}
        files_read:
          type: object
          description: What people had marked as read when they approved from a page. Other approvals are left out.
          required: [approvals, all, some, none, marked, of, share]
          properties:
            approvals: {type: integer, description: One for each person and gate.}
            all: {type: integer, description: The approvals with every file marked.}
            some: {type: integer}
            none: {type: integer}
            marked: {type: integer, description: "Files, summed over the approvals."}
            of: {type: integer}
            share: {type: number, minimum: 0, maximum: 1, nullable: true}
    Summary:
      allOf:
        - $ref: "#/components/schemas/Figures"
        - type: object
          required: [causes, folders]
          properties:
            causes:
              type: array
              items:
                type: object
                required: [cause, gates]
                properties:
                  cause: {$ref: "#/components/schemas/Cause"}
                  gates: {type: integer}
            folders:
              type: array
              items:
                type: object
                required: [repository, folder, gates]
                properties:
                  repository: {type: string}
                  folder: {$ref: "#/components/schemas/Path"}
                  gates: {type: integer}
            advice: {type: string, description: Present when the gate may be asking too often.}
    Stats:
      allOf:
        - $ref: "#/components/schemas/Summary"
        - type: object
          required: [since, until, repositories, days]
          properties:
            since: {$ref: "#/components/schemas/Time"}
            until: {$ref: "#/components/schemas/Time"}
            repositories:
              type: array
              items:
                allOf:
                  - $ref: "#/components/schemas/Summary"
                  - type: object
                    required: [forge, repository_id, repository]
                    properties:
                      forge: {$ref: "#/components/schemas/Forge"}
                      repository_id: {type: integer, format: int64}
                      repository: {type: string}
            days:
              type: array
              description: In UTC, and only those with events.
              items:
                allOf:
                  - $ref: "#/components/schemas/Figures"
                  - type: object
                    required: [date]
                    properties:
                      date: {type: string, format: date}
