# promtool test rules monitoring/alerts-test.yml
rule_files: [alerts.yml]
tests:
  - name: a dead event fires once, regardless of the number of instances
    interval: 1m
    input_series:
      - series: 'outbox_dead{outbox="shop", subscription="broker", instance="a"}'
        values: 0 0 1 1
      - series: 'outbox_dead{outbox="shop", subscription="broker", instance="b"}'
        values: 0 0 1 1
    promql_expr_test:
      - eval_time: 1m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 2m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="OutboxDeadEvents"}', value: 1}]
  - name: an old event fires
    interval: 1m
    input_series:
      - series: 'outbox_oldest_age_seconds{outbox="shop", subscription="broker", instance="a"}'
        values: 0+60x20
      - series: 'outbox_paused{outbox="shop", subscription="broker", instance="a"}'
        values: 0x20
    promql_expr_test:
      - eval_time: 10m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 11m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="OutboxDeliveryLate"}', value: 1}]
  - name: a pause is not late delivery, but fires after an hour
    interval: 1m
    input_series:
      - series: 'outbox_oldest_age_seconds{outbox="shop", subscription="broker", instance="a"}'
        values: 0+60x70
      - series: 'outbox_paused{outbox="shop", subscription="broker", instance="a"}'
        values: 1x70
    promql_expr_test:
      - eval_time: 59m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 61m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="OutboxPaused"}', value: 1}]
  - name: an outage fires after two minutes
    interval: 1m
    input_series:
      - series: 'outbox_outage{outbox="shop", subscription="broker", instance="a"}'
        values: 1 0 1 1 1
    promql_expr_test:
      - eval_time: 3m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 4m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="OutboxDestinationUnavailable"}', value: 1}]
  - name: held events fire after 15 minutes
    interval: 1m
    input_series:
      - series: 'outbox_held{outbox="shop", subscription="broker", instance="a"}'
        values: 3x20
    promql_expr_test:
      - eval_time: 14m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 15m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="OutboxEventsHeld"}', value: 1}]
  - name: an unreadable backlog fires only when no instance can read it
    interval: 1m
    input_series:
      - series: 'outbox_backlog{outbox="shop", subscription="broker", instance="a"}'
        values: NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN NaN
      - series: 'outbox_backlog{outbox="shop", subscription="broker", instance="b"}'
        values: 5 5 5 5 5 5 5 NaN NaN NaN NaN NaN NaN
    promql_expr_test:
      - eval_time: 6m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 12m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="OutboxBacklogUnknown"}', value: 1}]
  - name: a stall fires after one minute
    interval: 1m
    input_series:
      - series: 'outbox_stalled{outbox="shop", subscription="broker", instance="a"}'
        values: 1 0 1 1
    promql_expr_test:
      - eval_time: 2m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 3m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="OutboxStalled"}', value: 1}]
  - name: a failing task fires after two minutes
    interval: 1m
    input_series:
      - series: 'outbox_failing_tasks{outbox="shop", instance="a"}'
        values: 1 0 2 1 1
    promql_expr_test:
      - eval_time: 3m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: []
      - eval_time: 4m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{labels: '{alertname="OutboxTaskFailing"}', value: 1}]
