/v1/jobs/{id}/exec:
  post:
    operationId: startExec
    tags: [Exec]
    x-service: admission
    summary: Start a command inside a running job
    description: >-
      Without a command it is a shell. It is killed when the job ends, or when its output is not asked for in a
      minute.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ExecRequest"}}}, required: true}
    responses:
      "201":
        description: The session.
        content: {application/json: {schema: {$ref: "#/components/schemas/ExecSession"}}}
      "400": {description: "malformed_json, invalid_field or unknown_field"}
      "404": {description: no_such_job}
      "409": {description: not_running}
      "429": {description: too_many_sessions or rate_limited}

/v1/jobs/{id}/exec/{session}:
  delete:
    operationId: endExec
    tags: [Exec]
    x-service: admission
    summary: End a session, and kill its command if that still runs
    responses:
      "204": {description: It has ended.}
      "404": {description: no_such_job or no_such_session}

/v1/jobs/{id}/exec/{session}/input:
  post:
    operationId: writeExecInput
    tags: [Exec]
    x-service: admission
    summary: Send a piece of the command's input
    description: Pieces count from 0, and each has at most 96 KiB, in Base64.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ExecInput"}}}, required: true}
    responses:
      "200":
        description: "The piece to send next: the same again, if there was no room for it."
        content: {application/json: {schema: {$ref: "#/components/schemas/ExecReceipt"}}}
      "400": {description: "malformed_json, invalid_field or unknown_field"}
      "404": {description: no_such_job or no_such_session}

/v1/jobs/{id}/exec/{session}/output:
  get:
    operationId: readExecOutput
    tags: [Exec]
    x-service: admission
    summary: Read a piece of the command's output
    description: It waits up to 2 seconds for some. The last piece has the exit code.
    parameters:
      - name: sequence
        in: query
        description: "0 at first, and then the last reply's `next`. If a reply is lost, ask for the same again."
        schema: {type: integer}
    responses:
      "200":
        description: The piece, in Base64.
        content: {application/json: {schema: {$ref: "#/components/schemas/ExecOutput"}}}
      "400": {description: invalid_field or unknown_field}
      "404": {description: no_such_job or no_such_session}

/v1/jobs/{id}/tunnels:
  post:
    operationId: openTunnel
    tags: [Exec]
    x-service: admission
    summary: Open a tunnel to one of a running job's ports
    description: >-
      Only the job's owner may use a tunnel, and no admin. It ends with the job's attempt, or when its output is not
      asked for in a minute.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/TunnelRequest"}}}, required: true}
    responses:
      "201":
        description: The tunnel.
        content: {application/json: {schema: {$ref: "#/components/schemas/TunnelView"}}}
      "400": {description: "malformed_json, invalid_field or unknown_field"}
      "404": {description: no_such_job}
      "409": {description: not_running or executor_too_old}
      "429": {description: too_many_sessions or rate_limited}

/v1/jobs/{id}/tunnels/{session}:
  delete:
    operationId: closeTunnel
    tags: [Exec]
    x-service: admission
    summary: Close a tunnel and its connections
    responses:
      "204": {description: It is closed.}
      "404": {description: no_such_job or no_such_session}

/v1/jobs/{id}/tunnels/{session}/input:
  post:
    operationId: writeTunnel
    tags: [Exec]
    x-service: admission
    summary: Send a piece of the frames for the job
    description: Pieces count from 0, and each has at most 96 KiB, in Base64.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/ExecInput"}}}, required: true}
    responses:
      "200":
        description: "The piece to send next: the same again, if there was no room for it."
        content: {application/json: {schema: {$ref: "#/components/schemas/ExecReceipt"}}}
      "400": {description: "malformed_json, invalid_field or unknown_field"}
      "404": {description: no_such_job or no_such_session}

/v1/jobs/{id}/tunnels/{session}/output:
  get:
    operationId: readTunnel
    tags: [Exec]
    x-service: admission
    summary: Read a piece of the frames from the job
    description: It waits up to 2 seconds for some. The frames are in `stdout`, and notes for the user in `stderr`.
    parameters:
      - name: sequence
        in: query
        description: "0 at first, and then the last reply's `next`. If a reply is lost, ask for the same again."
        schema: {type: integer}
    responses:
      "200":
        description: The piece, in Base64. The last has an exit code.
        content: {application/json: {schema: {$ref: "#/components/schemas/ExecOutput"}}}
      "400": {description: invalid_field or unknown_field}
      "404": {description: no_such_job or no_such_session}
