# What needs a person. `promtool test rules alerts.test.yml` checks each rule.
groups:
  - name: weft
    rules:
      - alert: WeftDown
        expr: up{job="weft"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "Prometheus cannot scrape {{ $labels.instance }}. Running work is not affected."
      - alert: WeftNoLeader
        expr: absent(weft_pool_gpus{pool="default"})
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "No allocator leads the default pool, so nothing starts."
      - alert: WeftWorkerStuck
        expr: weft_worker_round_age_seconds{worker=~".*-(inbox|relay)"} > 60
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.worker }} makes no progress. Check Kafka and PostgreSQL."
      - alert: WeftConsumerFailing
        expr: sum by (component) (increase(weft_consumer_rollbacks_total[5m])) > 0
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.component }} keeps failing to store what it reads. See its log."
      - alert: WeftConsumerLag
        expr: sum by (component) (weft_consumer_lag_records) > 5000
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.component }} is far behind Kafka."
      - alert: WeftDeadLetters
        expr: sum by (component) (increase(weft_consumer_dead_letters_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.component }} set a record aside, which Weft mends. The topic weft.dead-letters has the cause."
      - alert: WeftPlanRefused
        expr: sum by (pool) (increase(weft_plan_refusals_total[15m])) > 0
        labels: { severity: critical }
        annotations:
          summary: "A plan for pool {{ $labels.pool }} was not acted on. The allocator's log says why."
      - alert: WeftPlanningSlow
        expr: histogram_quantile(0.9, sum by (le, pool) (rate(weft_plan_duration_seconds_bucket[10m]))) > 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "A cycle of pool {{ $labels.pool }} often takes over a second."
      - alert: WeftPoolSilent
        expr: max by (pool) (weft_pool_awaited_hosts) > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: "Most hosts of pool {{ $labels.pool }} fell silent together. Bring them back, or delete those that are gone."
      - alert: WeftHostOut
        expr: max by (pool, host) (weft_host_state{state=~"faulty|unreachable|lost"})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Host {{ $labels.host }} takes no work. weft hosts says why."
      - alert: WeftGpuUnhealthy
        expr: sum by (pool, host) (1 - weft_gpu_healthy) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Host {{ $labels.host }} has an unhealthy GPU. weft hosts says why."
      - alert: WeftGpuHot
        expr: max by (pool, host) (weft_gpu_temperature_celsius) > 85
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "A GPU of host {{ $labels.host }} is above 85 degrees."
      - alert: WeftServiceShort
        expr: sum by (pool, service) (weft_service_demand_gpus - weft_service_ready_gpus) > 0
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "Service {{ $labels.service }} has more load than its ready replicas can take."
      - alert: WeftJobStarved
        expr: max by (pool, queue) (weft_queue_oldest_wait_seconds) > 86400
        labels: { severity: warning }
        annotations:
          summary: "A job of queue {{ $labels.queue }} has waited for over a day. weft jobs says why."
      - alert: WeftWebhookBehind
        expr: max by (queue) (weft_webhook_lag_seconds) > 900
        labels: { severity: warning }
        annotations:
          summary: "An event has waited over 15 minutes for the webhook of queue {{ $labels.queue }}. weft queue show says why."
      - alert: WeftWebhookGaveUp
        expr: max by (queue) (increase(weft_webhook_given_up_events_total[1h])) > 0
        labels: { severity: warning }
        annotations:
          summary: "The webhook of queue {{ $labels.queue }} has lost events. weft queue show says how many."
      - alert: WeftJobIdle
        expr: max by (pool, queue) (weft_queue_longest_idle_seconds) > 1800
        labels: { severity: warning }
        annotations:
          summary: "A job of queue {{ $labels.queue }} has held idle GPUs for over 30 minutes. weft jobs --idle names it."
      - alert: WeftDeadlineAtRisk
        expr: max by (pool, queue) (weft_queue_deadlines_at_risk) > 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "A job of queue {{ $labels.queue }} is likely to miss its deadline. weft jobs says which."
      - alert: WeftGatewayErrors
        expr: sum(rate(weft_http_requests_seconds_count{component="gateway", outcome="SERVER_ERROR"}[5m])) / sum(rate(weft_http_requests_seconds_count{component="gateway"}[5m])) > 0.05
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "Over 5% of the requests to the gateway fail with a status of 500 or more."
