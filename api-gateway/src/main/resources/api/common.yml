# What the API's routes share, in OpenAPI 3.1. The other files of this folder hold the paths. ApiDocument joins them, and adds
# the path parameters, the refusals that any route may give, and the schemas of the records.
#
# The gateway forwards a route with x-service to that service, and answers any other itself. x-stream marks a reply that may
# last for hours: `events` always does, and `log` when it is followed.
openapi: "3.1.0"
info:
  title: Weft
  description: >-
    Runs jobs on a shared GPU cluster. Errors are RFC 9457 problems with a stable code. To try a route, press Authorize
    and paste the token that `weft up` names: by default it is in `~/.weft/admin.token`.
  version: v1
servers: [{url: /}]
security: [{token: []}]
components:
  securitySchemes:
    token:
      type: http
      description: A token from POST /v1/tokens, or admin.token in the stack's data folder.
      scheme: bearer
  parameters:
    limit:
      name: limit
      in: query
      description: The most items on a page.
      schema: {type: integer, default: 100, maximum: 1000, minimum: 1}
    cursor: {name: cursor, in: query, description: "The previous page's `next`.", schema: {type: string}}
    logFrom:
      name: Weft-Log-From
      in: header
      description: >-
        `start`, or a piece's position. The log then comes in pieces, each a line `LENGTH POSITION` and that many bytes,
        and the line `end` follows the last.
      schema: {type: string}
    state: {name: state, in: query, description: "One or more states, separated by commas.", schema: {type: string}}
    queue: {name: queue, in: query, description: Only this queue's., schema: {type: string}}
    user: {name: user, in: query, description: Only this user's., schema: {type: string}}
    array: {name: array, in: query, description: Only the jobs of the array with this id., schema: {type: string}}
    label:
      name: label
      in: query
      description: KEY=VALUE. A job must have each that is given.
      schema: {type: array, items: {type: string}}
  schemas:
    Traffic:
      type: object
      additionalProperties: false
      description: Either requests and span, or history.
      properties:
        requests: {type: number}
        concurrency: {type: number, description: The mean number of open requests.}
        span: {type: string, description: "What was counted over, from 1s to 10m."}
        from: {type: string, description: The span's start. By default it ends now.}
        source: {type: string, description: Tells load balancers apart. They add up.}
        history:
          type: array
          items:
            type: object
            additionalProperties: false
            properties:
              requests: {type: number}
              concurrency: {type: number, description: The mean number of open requests.}
              time: {type: string, description: When its 10 minutes begin.}
              minute: {type: number, description: "In place of time: minutes after start."}
        start: {type: string, description: The time of the history's minute 0.}
