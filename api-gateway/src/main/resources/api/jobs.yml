/v1/jobs:
  get:
    operationId: listJobs
    tags: [Jobs]
    x-service: admission
    summary: List jobs, newest first
    parameters:
      - {$ref: "#/components/parameters/state"}
      - {$ref: "#/components/parameters/queue"}
      - {$ref: "#/components/parameters/user"}
      - {$ref: "#/components/parameters/label"}
      - {$ref: "#/components/parameters/array"}
      - name: idle
        in: query
        description: "Only running jobs whose GPUs are all idle. Their last attempt's idleFor says for how long."
        schema: {type: boolean}
      - {$ref: "#/components/parameters/limit"}
      - {$ref: "#/components/parameters/cursor"}
    responses:
      "200":
        description: A page of jobs.
        content: {application/json: {schema: {$ref: "#/components/schemas/JobPage"}}}
      "400": {description: invalid_field or unknown_field}
      "503": {description: "scheduler_unavailable: with idle, if the allocator does not answer"}
  post:
    operationId: submitJob
    tags: [Jobs]
    x-service: admission
    summary: Submit a job, or an array of jobs
    parameters:
      - name: Idempotency-Key
        in: header
        description: "Makes a retry safe: the same key and body give the same job."
        schema: {type: string, maxLength: 255}
      - name: retryId
        in: query
        description: >-
          If the key's job has failed or was cancelled, or has succeeded after jobs that this request replaces with others,
          make a new one, whose body may differ. Give a random word for each try: a request that repeats it makes no further job.
        schema: {type: string}
      - name: dryRun
        in: query
        description: "Store nothing, and reply with a DryRun: the estimate, reason, and expected and latest start."
        schema: {type: boolean}
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Submission"}}}, required: true}
    responses:
      "200":
        description: The job that this key and body made before, or a DryRun.
        content: {application/json: {schema: {$ref: "#/components/schemas/JobView"}}}
      "201":
        description: The job is stored.
        headers: {Location: {description: The job's address., style: simple, schema: {type: string}}}
        content: {application/json: {schema: {$ref: "#/components/schemas/JobView"}}}
      "400": {description: "malformed_json, unknown_field or invalid_field"}
      "409": {description: "idempotency_conflict: the key was used with another body"}
      "413": {description: body_too_large}
      "422":
        description: >-
          no_such_queue, no_usable_queue, no_such_secret, priority_too_high, time_limit_too_long, deadline_passed, too_many_gpus, not_whole_hosts,
          no_power_of_two, no_such_job or array_too_large

/v1/jobs/cancel:
  post:
    operationId: cancelByLabel
    tags: [Jobs]
    x-service: admission
    summary: Cancel jobs by label
    description: At least one label is needed. The jobs are the caller's, unless an admin, or an admin of their queue, names a user.
    parameters:
      - {$ref: "#/components/parameters/label"}
      - {$ref: "#/components/parameters/queue"}
      - {$ref: "#/components/parameters/user"}
    responses:
      "200":
        description: How many were cancelled, and whether to call again.
        content: {application/json: {schema: {$ref: "#/components/schemas/Cancellations"}}}
      "400": {description: invalid_field or unknown_field}

/v1/jobs/{id}:
  get:
    operationId: getJob
    tags: [Jobs]
    x-service: admission
    summary: Read a job, or an array
    responses:
      "200": {description: The job., content: {application/json: {schema: {$ref: "#/components/schemas/JobView"}}}}
      "404": {description: no_such_job}
  patch:
    operationId: updateJob
    tags: [Jobs]
    x-service: admission
    summary: Change the time limit, the deadline or the priority of a job, or of an array's unended jobs
    description: >-
      An absent field stays as it is. The reply comes once the job's hosts enforce a new time limit.
      After a 503 with the code not_confirmed that limit may still take effect; the request may be repeated.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/JobUpdate"}}}, required: true}
    responses:
      "200": {description: The job., content: {application/json: {schema: {$ref: "#/components/schemas/JobView"}}}}
      "400": {description: "invalid_field, unknown_field or malformed_json"}
      "404": {description: no_such_job}
      "409": {description: "reservation_conflict, time_limit_passed, executor_too_old or job_ended"}
      "422": {description: "time_limit_too_long, priority_too_high or deadline_passed"}

/v1/jobs/{id}/cancel:
  post:
    operationId: cancelJob
    tags: [Jobs]
    x-service: admission
    summary: Cancel a job, or an array
    description: Allowed in any state, any number of times.
    responses:
      "200":
        description: The job, which may not have stopped yet.
        content: {application/json: {schema: {$ref: "#/components/schemas/JobView"}}}
      "404": {description: no_such_job}

/v1/jobs/{id}/logs:
  get:
    operationId: getLogs
    tags: [Jobs]
    x-service: admission
    x-stream: log
    summary: Read a job's output
    description: If it comes from several hosts, each line begins with its host's name in brackets.
    parameters:
      - name: follow
        in: query
        description: Wait for the job to start, and stream its attempts until it ends.
        schema: {type: boolean, default: false}
      - {name: attempt, in: query, description: "The latest, if absent.", schema: {type: integer, minimum: 1}}
      - {name: host, in: query, description: "All of the attempt's hosts, if absent.", schema: {type: string}}
      - {$ref: "#/components/parameters/logFrom"}
    responses:
      "200":
        description: What the job printed.
        content: {text/plain: {schema: {type: string}}, application/vnd.weft.log-pieces: {}}
      "400": {description: invalid_field or unknown_field}
      "404": {description: no_such_job}
      "429": {description: too_many_followers or rate_limited}

/v1/jobs/{id}/priority:
  put:
    operationId: setPriority
    tags: [Jobs]
    x-service: admission
    summary: Change the priority of a queued job, or of an array's queued jobs
    description: A job keeps its age.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Priority"}}}, required: true}
    responses:
      "200": {description: The job., content: {application/json: {schema: {$ref: "#/components/schemas/JobView"}}}}
      "404": {description: no_such_job}
      "409": {description: not_queued}
      "422": {description: priority_too_high}

/v1/arrays:
  get:
    operationId: listArrays
    tags: [Jobs]
    x-service: admission
    summary: List arrays, newest first
    parameters:
      - {$ref: "#/components/parameters/state"}
      - {$ref: "#/components/parameters/queue"}
      - {$ref: "#/components/parameters/user"}
      - {$ref: "#/components/parameters/label"}
      - {$ref: "#/components/parameters/limit"}
      - {$ref: "#/components/parameters/cursor"}
    responses:
      "200":
        description: A page of arrays.
        content: {application/json: {schema: {$ref: "#/components/schemas/JobPage"}}}
      "400": {description: invalid_field or unknown_field}

/v1/events:
  get:
    operationId: followEvents
    tags: [Jobs]
    x-service: admission
    x-stream: events
    summary: Follow jobs' changes of state and warnings
    description: >-
      Server-sent events named job, or warning for one that changes no state. The filter on states leaves warnings out.
      A stream ends after 10 minutes; resume it with its last id.
    parameters:
      - {name: job, in: query, description: "One or more ids, separated by commas.", schema: {type: string}}
      - {$ref: "#/components/parameters/array"}
      - {$ref: "#/components/parameters/state"}
      - {$ref: "#/components/parameters/queue"}
      - {$ref: "#/components/parameters/user"}
      - {$ref: "#/components/parameters/label"}
      - name: after
        in: query
        description: Start after this event. From now on, if absent.
        schema: {type: integer}
      - {name: Last-Event-ID, in: header, description: Overrides after., schema: {type: integer}}
    responses:
      "200":
        description: The data of each event.
        content: {text/event-stream: {schema: {$ref: "#/components/schemas/JobEvent"}}}
      "410": {description: events_expired}
      "429": {description: too_many_followers}
