# Prometheus alert rules for Outbox. Every instance reports the same gauges, so the rules take their maximum.
groups:
  - name: outbox
    rules:
      - alert: OutboxDeadEvents
        expr: max by (outbox, subscription) (outbox_dead) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.outbox }}: {{ $labels.subscription }} has dead events"
          description: Their keys are blocked until an operator retries or discards them. Run "dead list" for the errors.

      - alert: OutboxDeliveryLate
        expr: |
          max by (outbox, subscription) (outbox_oldest_age_seconds) > 300
          unless max by (outbox, subscription) (outbox_paused) == 1
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.outbox }}: {{ $labels.subscription }} is more than five minutes behind"
          description: Check for an outage, held events, or a subscription that no instance serves.

      - alert: OutboxDestinationUnavailable
        expr: max by (outbox, subscription) (outbox_outage) == 1
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.outbox }}: the destination of {{ $labels.subscription }} is unavailable"
          description: Undelivered events remain in the database. The log and the health details give the cause.

      - alert: OutboxStalled
        expr: max by (outbox, subscription) (outbox_stalled) == 1
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.outbox }}: {{ $labels.subscription }} has due events that are not being delivered"
          description: No instance serves the subscription, or a lane does not advance. Run "doctor" for the cause.

      - alert: OutboxTaskFailing
        expr: max by (outbox) (outbox_failing_tasks) > 0
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.outbox }}: a periodic task is failing"
          description: Polling, purging, capture or the release of delayed events has stopped. Run "doctor" for the cause.

      - alert: OutboxEventsHeld
        expr: max by (outbox, subscription) (outbox_held) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.outbox }}: {{ $labels.subscription }} has had held events for 15 minutes"
          description: List them to see their errors, such as a missing topic or a listener that throws.

      - alert: OutboxPaused
        expr: max by (outbox, subscription) (outbox_paused) == 1
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.outbox }}: {{ $labels.subscription }} has been paused for an hour"
          description: Its backlog grows until it is resumed.

      # A gauge that cannot be read is NaN, which suppresses the rules above. Only NaN is unequal to itself.
      - alert: OutboxBacklogUnknown
        expr: max by (outbox) (outbox_backlog) != max by (outbox) (outbox_backlog)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.outbox }}: no instance can read the backlog"
          description: Check the database and the connection pool.
