/v1/pools:
  get:
    operationId: listPools
    tags: [Sharing]
    x-service: admission
    summary: List pools
    parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
    responses:
      "200":
        description: A page of pools.
        content: {application/json: {schema: {$ref: "#/components/schemas/PoolPage"}}}

/v1/pools/{name}:
  get:
    operationId: getPool
    tags: [Sharing]
    x-service: admission
    summary: Read a pool
    responses:
      "200": {description: The pool., content: {application/json: {schema: {$ref: "#/components/schemas/PoolView"}}}}
      "404": {description: no_such_pool}
  put:
    operationId: putPool
    tags: [Sharing]
    x-service: admission
    summary: Create or replace a pool
    description: A field that is left out takes its default.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/PoolSpec"}}}, required: true}
    responses:
      "200":
        description: It is stored.
        content: {application/json: {schema: {$ref: "#/components/schemas/PoolView"}}}
      "400": {description: "malformed_json, unknown_field or invalid_field"}
      "422": {description: too_many_hosts}
  delete:
    operationId: deletePool
    tags: [Sharing]
    x-service: admission
    summary: Delete a pool that is not in use
    responses:
      "204": {description: It is deleted.}
      "404": {description: no_such_pool}
      "409": {description: pool_in_use}

/v1/queues:
  get:
    operationId: listQueues
    tags: [Sharing]
    x-service: admission
    summary: List queues
    parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
    responses:
      "200":
        description: A page of queues.
        content: {application/json: {schema: {$ref: "#/components/schemas/QueuePage"}}}

/v1/queues/{name}:
  get:
    operationId: getQueue
    tags: [Sharing]
    x-service: admission
    summary: Read a queue
    responses:
      "200":
        description: The queue.
        content: {application/json: {schema: {$ref: "#/components/schemas/QueueView"}}}
      "404": {description: no_such_queue}
  put:
    operationId: putQueue
    tags: [Sharing]
    x-service: admission
    summary: Create or replace a queue
    description: A field that is left out takes its default.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/QueueSpec"}}}, required: true}
    responses:
      "200":
        description: It is stored.
        content: {application/json: {schema: {$ref: "#/components/schemas/QueueView"}}}
      "400": {description: "malformed_json, unknown_field or invalid_field"}
      "422": {description: "no_such_pool, too_many_gpus or too_many_queues"}
  delete:
    operationId: deleteQueue
    tags: [Sharing]
    x-service: admission
    summary: Delete a queue that is not in use
    responses:
      "204": {description: It is deleted.}
      "404": {description: no_such_queue}
      "409": {description: queue_in_use}

/v1/queues/{name}/webhook-secret:
  get:
    operationId: getWebhookSecret
    tags: [Sharing]
    x-service: admission
    summary: Read the secret with which a queue's events are signed
    responses:
      "200":
        description: The secret.
        content: {application/json: {schema: {$ref: "#/components/schemas/WebhookSecret"}}}
      "404": {description: no_such_queue or no_such_secret}
  post:
    operationId: rotateWebhookSecret
    tags: [Sharing]
    x-service: admission
    summary: Replace that secret
    description: For 24 hours, events are signed with the previous secret too.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/WebhookSecretRequest"}}}, required: true}
    responses:
      "200":
        description: The new secret.
        content: {application/json: {schema: {$ref: "#/components/schemas/WebhookSecret"}}}
      "400": {description: "malformed_json, unknown_field or invalid_field"}
      "404": {description: no_such_queue}

/v1/usage:
  get:
    operationId: getUsage
    tags: [Sharing]
    summary: Read the GPU-hours held, and their cost
    parameters:
      - {name: from, in: query, description: A date or a time., schema: {type: string}}
      - {name: to, in: query, description: "A date or a time, which is left out.", schema: {type: string}}
      - {name: period, in: query, description: "hour, day, week, month (the default) or all.", schema: {type: string}}
      - {name: groupBy, in: query, description: "Some of pool, queue, user and class.", schema: {type: string}}
      - {name: pool, in: query, description: Only this pool., schema: {type: string}}
      - {name: queue, in: query, description: Only this queue., schema: {type: string}}
      - {name: user, in: query, description: Only this user., schema: {type: string}}
      - {name: class, in: query, description: "on_demand, spot or service.", schema: {type: string}}
      - name: format
        in: query
        description: json, or csv for all rows at once. Without it, the Accept header decides.
        schema: {type: string}
      - {$ref: "#/components/parameters/limit"}
      - {$ref: "#/components/parameters/cursor"}
    responses:
      "200":
        description: The report.
        content:
          application/json: {schema: {$ref: "#/components/schemas/UsageReport"}}
          text/csv: {schema: {type: string}}
      "400": {description: invalid_field or unknown_field}
