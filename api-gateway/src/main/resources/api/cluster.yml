/v1/forecasts:
  get:
    operationId: getForecasts
    tags: [Forecasts]
    x-service: forecast
    summary: Read the forecasts and their measured errors
    description: >-
      For each type of job, how the estimates of its latest successful jobs turned out. For each service, its coming
      and recent load, and the forecast's error.
    responses:
      "200":
        description: The forecasts.
        content: {application/json: {schema: {$ref: "#/components/schemas/ForecastsView"}}}

/v1/grid:
  get:
    operationId: getGrid
    tags: [Cluster]
    x-service: allocator
    summary: Read a pool's plan
    description: The grid has a row for each step, and in it a job's id or null for each GPU.
    parameters:
      - {name: pool, in: query, schema: {type: string, default: default}}
      - name: stepMinutes
        in: query
        description: The length of each of the 24 rows. A shorter step zooms in on the time just ahead.
        schema: {type: integer, default: 60, maximum: 60, minimum: 1}
      - name: pastMinutes
        in: query
        description: How far back `past` lists what has ended.
        schema: {type: integer, default: 0, maximum: 1440, minimum: 0}
      - name: rows
        in: query
        description: With false, `grid` is empty, which spares most of a large pool's reply.
        schema: {type: boolean, default: true}
    responses:
      "200": {description: The plan., content: {application/json: {schema: {$ref: "#/components/schemas/GridView"}}}}
      "404": {description: no_such_pool}

/v1/hosts:
  get:
    operationId: listHosts
    tags: [Cluster]
    x-service: allocator
    summary: List hosts, with their GPUs' latest readings
    parameters:
      - {name: pool, in: query, description: "All pools, if absent.", schema: {type: string}}
      - {$ref: "#/components/parameters/limit"}
      - {$ref: "#/components/parameters/cursor"}
    responses:
      "200":
        description: A page of hosts.
        content: {application/json: {schema: {$ref: "#/components/schemas/HostPage"}}}
      "400": {description: invalid_field}

/v1/hosts/{name}:
  get:
    operationId: getHost
    tags: [Cluster]
    x-service: allocator
    summary: Read a host
    responses:
      "200": {description: The host., content: {application/json: {schema: {$ref: "#/components/schemas/HostView"}}}}
      "404": {description: no_such_host}
  delete:
    operationId: deleteHost
    tags: [Cluster]
    x-service: admission
    summary: Forget a host that is gone
    description: Its attempts end as lost.
    responses:
      "200":
        description: The order, which is stored and takes effect in a moment.
        content: {application/json: {schema: {$ref: "#/components/schemas/HostOrder"}}}
      "404": {description: no_such_host}
      "409": {description: "host_in_use: the host still reports"}

/v1/hosts/{name}/drain:
  post:
    operationId: drainHost
    tags: [Cluster]
    x-service: admission
    summary: Take a host out of use
    description: Spot work is stopped and queued again. On-demand work runs on, unless evict is true. It replaces an earlier drain.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Drain"}}}}
    responses:
      "200":
        description: The order, which is stored and takes effect in a moment.
        content: {application/json: {schema: {$ref: "#/components/schemas/HostOrder"}}}
      "400": {description: "malformed_json, unknown_field or invalid_field"}
      "404": {description: no_such_host}

/v1/hosts/{name}/resume:
  post:
    operationId: resumeHost
    tags: [Cluster]
    x-service: admission
    summary: Put a drained or faulty host back in use
    responses:
      "200":
        description: The order, which is stored and takes effect in a moment.
        content: {application/json: {schema: {$ref: "#/components/schemas/HostOrder"}}}
      "404": {description: no_such_host}

/v1/restore/confirm:
  post:
    operationId: confirmRestore
    tags: [Cluster]
    summary: Confirm a restore from a backup
    description: For admins. The backup's tokens work again, its queued jobs may start, and joined hosts get work.
    responses:
      "200":
        description: The restore, which is confirmed. A repeat changes nothing.
        content: {application/json: {schema: {$ref: "#/components/schemas/RestorePoint"}}}
      "409": {description: not_restored}
