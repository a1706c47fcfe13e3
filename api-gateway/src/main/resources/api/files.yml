/v1/bundles:
  get:
    operationId: listBundles
    tags: [Files]
    x-service: admission
    summary: List your uploaded code
    parameters: [{$ref: "#/components/parameters/limit"}, {$ref: "#/components/parameters/cursor"}]
    responses:
      "200":
        description: A page of bundles.
        content: {application/json: {schema: {$ref: "#/components/schemas/BundlePage"}}}

/v1/bundles/{id}:
  put:
    operationId: beginBundle
    tags: [Files]
    x-service: admission
    summary: Start or resume an upload of code
    description: >-
      A bundle is a gzipped tar archive, and its id is the archive's SHA-256 in lower case. It is its uploader's alone.
      If `received` equals `size`, it is stored already.
    requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/BundleRequest"}}}, required: true}
    responses:
      "200":
        description: How much of it is stored.
        content: {application/json: {schema: {$ref: "#/components/schemas/BundleView"}}}
      "400": {description: "malformed_json, invalid_field or unknown_field"}
      "409": {description: too_many_bundles}
  delete:
    operationId: deleteBundle
    tags: [Files]
    x-service: admission
    summary: Delete one of your bundles
    responses:
      "204": {description: It is deleted.}
      "400": {description: invalid_field or unknown_field}
      "404": {description: no_such_bundle}
      "409": {description: bundle_in_use}

/v1/bundles/{id}/content:
  put:
    operationId: writeBundle
    tags: [Files]
    x-service: admission
    summary: Send a piece of a bundle
    description: A piece has at most 256 KiB, and all but the last are a multiple of 32 KiB.
    parameters:
      - name: offset
        in: query
        description: The last reply's `received`. A piece at any other offset is ignored.
        schema: {type: integer, default: 0}
    requestBody: {content: {application/octet-stream: {schema: {type: string, format: binary}}}, required: true}
    responses:
      "200":
        description: How much of it is stored.
        content: {application/json: {schema: {$ref: "#/components/schemas/BundleView"}}}
      "400": {description: "bad_request, invalid_field or unknown_field"}
      "404": {description: no_such_bundle}
      "413": {description: body_too_large}
      "422": {description: wrong_hash}

/v1/jobs/{id}/files:
  get:
    operationId: listJobFiles
    tags: [Files]
    x-service: admission
    summary: Describe a file or a folder in a job's working folder
    parameters:
      - {name: path, in: query, description: "Relative to the working folder, which is the default.", schema: {type: string}}
      - {name: attempt, in: query, description: "If absent, the latest that has started.", schema: {type: integer}}
      - {name: host, in: query, description: "If absent, the attempt's first.", schema: {type: string}}
      - {$ref: "#/components/parameters/cursor"}
    responses:
      "200":
        description: The file, or the folder with a page of its entries.
        content: {application/json: {schema: {$ref: "#/components/schemas/FileListing"}}}
      "400": {description: invalid_field or unknown_field}
      "404": {description: no_such_job or no_such_file}
      "409": {description: not_started or unreadable_file}

/v1/jobs/{id}/files/content:
  get:
    operationId: readJobFile
    tags: [Files]
    x-service: admission
    summary: Read a piece of a file in a job's working folder
    parameters:
      - {name: path, in: query, description: "Relative to the working folder, which is the default.", schema: {type: string}}
      - {name: attempt, in: query, description: "If absent, the latest that has started.", schema: {type: integer}}
      - {name: host, in: query, description: "If absent, the attempt's first.", schema: {type: string}}
      - {name: offset, in: query, description: In bytes., schema: {type: integer, format: int64, default: 0}}
    responses:
      "200":
        description: The next 4 MiB, or less at the file's end.
        content: {application/octet-stream: {schema: {type: string, format: binary}}}
      "400": {description: invalid_field or unknown_field}
      "404": {description: no_such_job or no_such_file}
      "409": {description: not_started or unreadable_file}
