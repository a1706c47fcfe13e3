/v1/services:
  get:
    operationId: listServices
    tags: [Services]
    x-service: admission
    summary: List services, by name
    parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
    responses:
      "200":
        description: A page of services.
        content: {application/json: {schema: {$ref: "#/components/schemas/ServicePage"}}}

/v1/services/{name}:
  get:
    operationId: getService
    tags: [Services]
    x-service: admission
    summary: Read a service, with its replicas and its rollout
    responses:
      "200":
        description: The service.
        content: {application/json: {schema: {$ref: "#/components/schemas/ServiceView"}}}
      "404": {description: no_such_service}
  put:
    operationId: putService
    tags: [Services]
    x-service: admission
    summary: Create or change a service
    description: >-
      The body is the whole spec. A change of what is launched rolls out a replica at a time, and with after only once
      those jobs have succeeded.
    requestBody:
      content: {application/json: {schema: {$ref: "#/components/schemas/ServiceRequest"}}}
      required: true
    responses:
      "200":
        description: It is stored.
        content: {application/json: {schema: {$ref: "#/components/schemas/ServiceView"}}}
      "400": {description: "malformed_json, unknown_field or invalid_field"}
      "409": {description: "other_pool: a service cannot move to another pool"}
      "422": {description: "no_such_queue, no_such_secret, no_such_job or too_many_gpus"}
  delete:
    operationId: deleteService
    tags: [Services]
    x-service: admission
    summary: Delete a service
    description: Its replicas finish their open requests, and then stop.
    responses:
      "204": {description: It is deleted.}
      "404": {description: no_such_service}

/v1/services/{name}/logs:
  get:
    operationId: getServiceLogs
    tags: [Services]
    x-service: admission
    x-stream: log
    summary: Read the output of a service's replicas
    parameters:
      - name: follow
        in: query
        description: Stream until the replica ends, or the service is deleted.
        schema: {type: boolean, default: false}
      - name: replica
        in: query
        description: If absent, the running replicas and the last that ended, with each line after its replica's id.
        schema: {type: string}
      - {$ref: "#/components/parameters/logFrom"}
    responses:
      "200":
        description: What the replicas printed.
        content: {text/plain: {schema: {type: string}}, application/vnd.weft.log-pieces: {}}
      "404": {description: no_such_service or no_such_replica}
      "429": {description: too_many_followers or rate_limited}

/v1/services/{name}/proxy/**:
  get:
    operationId: proxy
    tags: [Services]
    summary: Call a service
    description: >-
      With any method. The rest of the path, the query and the body go to the least busy ready replica, and its reply
      streams back.
    responses:
      "200": {description: "The replica's own reply, whatever its status."}
      "404": {description: no_such_service}
      "502": {description: "replica_failed: the request may have been acted on"}
  post:
    operationId: proxy_1
    tags: [Services]
    summary: Call a service
    description: >-
      With any method. The rest of the path, the query and the body go to the least busy ready replica, and its reply
      streams back.
    responses:
      "200": {description: "The replica's own reply, whatever its status."}
      "404": {description: no_such_service}
      "502": {description: "replica_failed: the request may have been acted on"}

/v1/services/{name}/rollback:
  post:
    operationId: rollBackService
    tags: [Services]
    x-service: admission
    summary: Go back to the spec before the last rollout
    responses:
      "200":
        description: The earlier spec, as a new revision.
        content: {application/json: {schema: {$ref: "#/components/schemas/ServiceView"}}}
      "404": {description: no_such_service}
      "409": {description: nothing_to_roll_back}

/v1/services/{name}/traffic:
  post:
    operationId: postTraffic
    tags: [Services]
    summary: Report a service's traffic
    description: >-
      A load balancer's current count, or history: JSON with a row for every 10 minutes, or CSV at any regular step. For
      the service's owner, or an admin.
    parameters:
      - name: start
        in: query
        description: "For CSV that counts minutes: the time of minute 0. Without it, the last row has just ended."
        schema: {type: string, format: date-time}
      - name: timeZone
        in: query
        description: "For CSV with dates: the zone of those that name none. Without it, UTC."
        schema: {type: string}
      - name: values
        in: query
        description: "For CSV whose heading does not say, such as timestamp,value: what the values are."
        schema: {type: string, enum: [counts, per-second, per-minute, cumulative]}
    requestBody:
      content:
        application/json: {schema: {$ref: "#/components/schemas/Traffic"}}
        text/csv: {schema: {type: string, example: "minute,requests\n0,5200\n10,4900"}}
      required: true
    responses:
      "200":
        description: The bus has it.
        content: {application/json: {schema: {$ref: "#/components/schemas/TrafficReceipt"}}}
      "400": {description: "malformed_json, malformed_csv, unknown_field or invalid_field"}
      "404": {description: no_such_service}
