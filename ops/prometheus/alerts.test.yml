# Each alert stays silent while its cause is young or absent, and then fires.
rule_files: [alerts.yml]

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="weft", instance="admission:8081"}', values: 1x9 0x20 }
    alert_rule_test:
      - { alertname: WeftDown, eval_time: 10m }
      - alertname: WeftDown
        eval_time: 13m
        exp_alerts:
          - exp_labels: { job: weft, instance: "admission:8081", severity: critical }
            exp_annotations: { summary: "Prometheus cannot scrape admission:8081. Running work is not affected." }
  - interval: 1m
    input_series:
      - { series: 'weft_pool_gpus{pool="default", state="free"}', values: 8x9 stale }
    alert_rule_test:
      - { alertname: WeftNoLeader, eval_time: 12m }
      - alertname: WeftNoLeader
        eval_time: 16m
        exp_alerts:
          - exp_labels: { pool: default, severity: critical }
            exp_annotations: { summary: "No allocator leads the default pool, so nothing starts." }
  - interval: 1m
    input_series:
      - { series: 'weft_worker_round_age_seconds{worker="weft-admission-relay"}', values: 0x9 0+60x20 }
      - { series: 'weft_worker_round_age_seconds{worker="weft-full-mode"}', values: 0+60x30 }
    alert_rule_test:
      - { alertname: WeftWorkerStuck, eval_time: 12m }
      - alertname: WeftWorkerStuck
        eval_time: 15m
        exp_alerts:
          - exp_labels: { worker: weft-admission-relay, severity: critical }
            exp_annotations: { summary: "weft-admission-relay makes no progress. Check Kafka and PostgreSQL." }
  - interval: 1m
    input_series:
      - { series: 'weft_consumer_rollbacks_total{component="allocator"}', values: 0+20x30 }
      - { series: 'weft_consumer_rollbacks_total{component="forecast"}', values: 0 1x30 }
    alert_rule_test:
      - { alertname: WeftConsumerFailing, eval_time: 8m }
      - alertname: WeftConsumerFailing
        eval_time: 12m
        exp_alerts:
          - exp_labels: { component: allocator, severity: critical }
            exp_annotations: { summary: "allocator keeps failing to store what it reads. See its log." }
  - interval: 1m
    input_series:
      - { series: 'weft_consumer_lag_records{component="allocator", topic="weft.telemetry"}', values: 9000x30 }
    alert_rule_test:
      - { alertname: WeftConsumerLag, eval_time: 8m }
      - alertname: WeftConsumerLag
        eval_time: 11m
        exp_alerts:
          - exp_labels: { component: allocator, severity: warning }
            exp_annotations: { summary: "allocator is far behind Kafka." }
  - interval: 1m
    input_series:
      - { series: 'weft_consumer_dead_letters_total{component="forecast"}', values: 0x9 1x20 }
    alert_rule_test:
      - { alertname: WeftDeadLetters, eval_time: 8m }
      - alertname: WeftDeadLetters
        eval_time: 11m
        exp_alerts:
          - exp_labels: { component: forecast, severity: warning }
            exp_annotations: { summary: "forecast set a record aside, which Weft mends. The topic weft.dead-letters has the cause." }
  - interval: 1m
    input_series:
      - { series: 'weft_plan_refusals_total{pool="default"}', values: 0x9 1x20 }
    alert_rule_test:
      - { alertname: WeftPlanRefused, eval_time: 8m }
      - alertname: WeftPlanRefused
        eval_time: 11m
        exp_alerts:
          - exp_labels: { pool: default, severity: critical }
            exp_annotations: { summary: "A plan for pool default was not acted on. The allocator's log says why." }
  - interval: 1m
    input_series:
      - { series: 'weft_plan_duration_seconds_bucket{pool="default", le="1.0"}', values: 0+5x30 }
      - { series: 'weft_plan_duration_seconds_bucket{pool="default", le="5.0"}', values: 0+10x30 }
      - { series: 'weft_plan_duration_seconds_bucket{pool="default", le="+Inf"}', values: 0+10x30 }
    alert_rule_test:
      - { alertname: WeftPlanningSlow, eval_time: 10m }
      - alertname: WeftPlanningSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: { pool: default, severity: warning }
            exp_annotations: { summary: "A cycle of pool default often takes over a second." }
  - interval: 1m
    input_series:
      - { series: 'weft_host_state{pool="default", host="a", state="unreachable"}', values: 1 1 1 1 stale }
      - { series: 'weft_host_state{pool="default", host="a", state="lost"}', values: _ _ _ _ 1x20 }
      - { series: 'weft_host_state{pool="default", host="b", state="drained"}', values: 1x30 }
    alert_rule_test:
      - { alertname: WeftHostOut, eval_time: 3m }
      - alertname: WeftHostOut
        eval_time: 6m
        exp_alerts:
          - exp_labels: { pool: default, host: a, severity: warning }
            exp_annotations: { summary: "Host a takes no work. weft hosts says why." }
  - interval: 1m
    input_series:
      - { series: 'weft_pool_awaited_hosts{pool="default"}', values: 0 0 3x10 }
    alert_rule_test:
      - { alertname: WeftPoolSilent, eval_time: 1m }
      - alertname: WeftPoolSilent
        eval_time: 4m
        exp_alerts:
          - exp_labels: { pool: default, severity: critical }
            exp_annotations:
              summary: "Most hosts of pool default fell silent together. Bring them back, or delete those that are gone."
  - interval: 1m
    input_series:
      - { series: 'weft_gpu_healthy{pool="default", host="a", gpu="3"}', values: 0x30 }
      - { series: 'weft_gpu_healthy{pool="default", host="b", gpu="3"}', values: 1x30 }
    alert_rule_test:
      - { alertname: WeftGpuUnhealthy, eval_time: 8m }
      - alertname: WeftGpuUnhealthy
        eval_time: 11m
        exp_alerts:
          - exp_labels: { pool: default, host: a, severity: warning }
            exp_annotations: { summary: "Host a has an unhealthy GPU. weft hosts says why." }
  - interval: 1m
    input_series:
      - { series: 'weft_gpu_temperature_celsius{pool="default", host="a", gpu="0"}', values: 90x30 }
    alert_rule_test:
      - { alertname: WeftGpuHot, eval_time: 8m }
      - alertname: WeftGpuHot
        eval_time: 11m
        exp_alerts:
          - exp_labels: { pool: default, host: a, severity: warning }
            exp_annotations: { summary: "A GPU of host a is above 85 degrees." }
  - interval: 1m
    input_series:
      - { series: 'weft_service_demand_gpus{pool="default", service="chat"}', values: 4.5x30 }
      - { series: 'weft_service_ready_gpus{pool="default", service="chat"}', values: 4x30 }
    alert_rule_test:
      - { alertname: WeftServiceShort, eval_time: 14m }
      - alertname: WeftServiceShort
        eval_time: 16m
        exp_alerts:
          - exp_labels: { pool: default, service: chat, severity: critical }
            exp_annotations: { summary: "Service chat has more load than its ready replicas can take." }
  - interval: 1m
    input_series:
      - { series: 'weft_queue_oldest_wait_seconds{pool="default", queue="vision"}', values: 86000+60x30 }
    alert_rule_test:
      - { alertname: WeftJobStarved, eval_time: 5m }
      - alertname: WeftJobStarved
        eval_time: 8m
        exp_alerts:
          - exp_labels: { pool: default, queue: vision, severity: warning }
            exp_annotations: { summary: "A job of queue vision has waited for over a day. weft jobs says why." }
  - interval: 1m
    input_series:
      - { series: 'weft_webhook_lag_seconds{queue="vision"}', values: 0+60x30 }
      - { series: 'weft_webhook_given_up_events_total{queue="vision"}', values: 3x20 4x90 }
    alert_rule_test:
      - { alertname: WeftWebhookBehind, eval_time: 14m }
      - alertname: WeftWebhookBehind
        eval_time: 17m
        exp_alerts:
          - exp_labels: { queue: vision, severity: warning }
            exp_annotations:
              summary: "An event has waited over 15 minutes for the webhook of queue vision. weft queue show says why."
      - { alertname: WeftWebhookGaveUp, eval_time: 19m }
      - alertname: WeftWebhookGaveUp
        eval_time: 23m
        exp_alerts:
          - exp_labels: { queue: vision, severity: warning }
            exp_annotations: { summary: "The webhook of queue vision has lost events. weft queue show says how many." }
      - { alertname: WeftWebhookGaveUp, eval_time: 90m }
  - interval: 1m
    input_series:
      - { series: 'weft_queue_longest_idle_seconds{pool="default", queue="vision"}', values: 0+60x35 0x5 }
      - { series: 'weft_queue_longest_idle_seconds{pool="default", queue="speech"}', values: 0+60x19 0+60x20 }
    alert_rule_test:
      - { alertname: WeftJobIdle, eval_time: 29m }
      - alertname: WeftJobIdle
        eval_time: 32m
        exp_alerts:
          - exp_labels: { pool: default, queue: vision, severity: warning }
            exp_annotations: { summary: "A job of queue vision has held idle GPUs for over 30 minutes. weft jobs --idle names it." }
      - { alertname: WeftJobIdle, eval_time: 38m }
  - interval: 1m
    input_series:
      - { series: 'weft_queue_deadlines_at_risk{pool="default", queue="vision"}', values: 1x10 0 2x30 }
    alert_rule_test:
      - { alertname: WeftDeadlineAtRisk, eval_time: 20m }
      - alertname: WeftDeadlineAtRisk
        eval_time: 28m
        exp_alerts:
          - exp_labels: { pool: default, queue: vision, severity: warning }
            exp_annotations: { summary: "A job of queue vision is likely to miss its deadline. weft jobs says which." }
  - interval: 1m
    input_series:
      - { series: 'weft_http_requests_seconds_count{component="gateway", outcome="SERVER_ERROR"}', values: 0+10x30 }
      - { series: 'weft_http_requests_seconds_count{component="gateway", outcome="SUCCESS"}', values: 0+90x30 }
    alert_rule_test:
      - { alertname: WeftGatewayErrors, eval_time: 8m }
      - alertname: WeftGatewayErrors
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: "Over 5% of the requests to the gateway fail with a status of 500 or more." }
