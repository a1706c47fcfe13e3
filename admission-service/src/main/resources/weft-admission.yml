weft:
  schema: admission
  admission:
    job-retention: 90d
    bundle-storage: 16GB
    allocator-url: http://127.0.0.1:8083
    forecast-url: http://127.0.0.1:8082

server:
  port: 8081
  tomcat:
    threads:
      # 500 for logs, 400 for events, and 1,000 for the other requests of a gateway. They start when needed.
      max: 2000
