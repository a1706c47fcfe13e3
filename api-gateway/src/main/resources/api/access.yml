/v1/secrets:
  get:
    operationId: listSecrets
    tags: [Secrets]
    x-service: admission
    summary: List secrets, without their values
    description: One that is not shared has an empty queue.
    parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
    responses:
      "200":
        description: A page of secrets.
        content: {application/json: {schema: {$ref: "#/components/schemas/SecretPage"}}}

/v1/secrets/{name}:
  put:
    operationId: putSecret
    tags: [Secrets]
    x-service: admission
    summary: Store a secret for your own jobs, or share it with a queue
    description: No route gives the value back.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/SecretRequest"}}}, required: true}
    responses:
      "200":
        description: It is stored.
        content: {application/json: {schema: {$ref: "#/components/schemas/SecretView"}}}
      "400": {description: "malformed_json, unknown_field or invalid_field"}
  delete:
    operationId: deleteSecret
    tags: [Secrets]
    x-service: admission
    summary: Delete a secret
    description: Running jobs keep the value; queued ones fail to launch.
    parameters:
      - name: queue
        in: query
        description: The one that is shared with this queue. If absent, your own comes first.
        schema: {type: string}
      - {name: user, in: query, description: "Whose it is, for an admin.", schema: {type: string}}
    responses:
      "204": {description: It is deleted.}
      "404": {description: no_such_secret}
      "409": {description: ambiguous_secret}

/v1/tokens:
  get:
    operationId: listTokens
    tags: [Tokens]
    summary: List tokens, and the credentials of joined hosts
    description: For admins.
    parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
    responses:
      "200":
        description: A page of tokens.
        content: {application/json: {schema: {$ref: "#/components/schemas/TokenPage"}}}
  post:
    operationId: createToken
    tags: [Tokens]
    summary: Make a token
    description: For admins. The reply is the only place that shows the token.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/TokenRequest"}}}, required: true}
    responses:
      "201": {description: The token., content: {application/json: {schema: {$ref: "#/components/schemas/NewToken"}}}}
      "400": {description: "malformed_json, unknown_field or invalid_field"}

/v1/tokens/{id}:
  delete:
    operationId: revokeToken
    tags: [Tokens]
    summary: Revoke a token
    description: For admins. Its open logs and streams end. The user's jobs run on.
    responses:
      "204": {description: The token no longer works.}
      "404": {description: no_such_token}

/v1/audit:
  get:
    operationId: listAudit
    tags: [Audit]
    summary: List admin actions, newest first
    description: For admins.
    parameters:
      - {name: user, in: query, description: Only this user's actions., schema: {type: [string, "null"]}}
      - {$ref: "#/components/parameters/limit"}
      - {$ref: "#/components/parameters/cursor"}
    responses:
      "200":
        description: A page of records.
        content: {application/json: {schema: {$ref: "#/components/schemas/AuditPage"}}}
