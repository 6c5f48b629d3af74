# Alerts about toolnines itself. Send them by a way that does not pass through toolnines.
groups:
  - name: toolnines
    rules:
      - alert: ToolninesProcessDown
        expr: up{job=~".*toolnines.*"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: "toolnines at {{ $labels.instance }} does not answer"

      - alert: ToolninesNotEvaluating
        expr: absent(toolnines_evaluator_active == 1)
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: No toolnines evaluator is active, so no alert can fire

      - alert: ToolninesSeveralEvaluators
        expr: sum by (job) (toolnines_evaluator_active) > 1
        for: 3m
        labels: { severity: warning }
        annotations:
          summary: More than one toolnines evaluator is active. Without Kafka, run only one.

      - alert: ToolninesDependencyDown
        expr: min by (job, check) (toolnines_healthy{check=~"store|kafka|consumer"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "toolnines fails its {{ $labels.check }} check. Its log has the cause."

      - alert: ToolninesTurningEventsAway
        expr: |
          sum by (job) (rate(toolnines_intake_events_total{outcome!="accepted"}[5m]))
            / sum by (job) (rate(toolnines_intake_events_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: "toolnines answers {{ $value | humanizePercentage }} of events with 429 or 503"

      - alert: ToolninesEvaluationStalled
        expr: min by (job, check) (toolnines_healthy{check=~"evaluation|lag"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "toolnines fails its {{ $labels.check }} check, so alerts come late or not at all"

      - alert: ToolninesDeliveriesFailing
        expr: min by (job) (toolnines_healthy{check="deliveries"}) == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Alerts are not reaching a destination. Run `toolnines notify test`.

      - alert: ToolninesDiskNearlyFull
        expr: toolnines_healthy{check="disk"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The data folder of toolnines at {{ $labels.instance }} has under 512 MiB free"

      - alert: ToolninesRefusingEvents
        expr: sum by (job) (increase(toolnines_refused_events_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Valid events could not be stored. /api/v1/refused-events says why.

      - alert: ToolninesDeadLetters
        expr: sum by (job) (increase(toolnines_kafka_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Messages went to the dead-letter topic. Their `reason` header says why.
