rule_files: [../../deploy/prometheus/toolnines.rules.yaml]
evaluation_interval: 1m

tests:
  - name: healthy, through a failover and a short outage
    interval: 1m
    input_series:
      - { series: 'up{job="toolnines", instance="a"}', values: 1x20 }
      - { series: 'toolnines_evaluator_active{job="toolnines", instance="a"}', values: 1x17 0 0 0 }
      - { series: 'toolnines_evaluator_active{job="toolnines", instance="b"}', values: 0x17 0 0 1 }
      - { series: 'toolnines_healthy{job="toolnines", check="store"}', values: 1x18 0 0 }
      - { series: 'toolnines_intake_events_total{job="toolnines", outcome="accepted"}', values: 0+1000x20 }
      - { series: 'toolnines_intake_events_total{job="toolnines", outcome="full"}', values: 0+10x20 }
      - { series: 'toolnines_kafka_dead_letters_total{job="toolnines"}', values: 3x20 }
    promql_expr_test:
      - { expr: 'ALERTS{alertstate="firing"}', eval_time: 20m, exp_samples: [] }

  - name: everything wrong
    interval: 1m
    input_series:
      - { series: 'up{job="toolnines", instance="a"}', values: 0x20 }
      - { series: 'toolnines_evaluator_active{job="toolnines", instance="b"}', values: 0x20 }
      - { series: 'toolnines_healthy{job="toolnines", check="store"}', values: 0x20 }
      - { series: 'toolnines_healthy{job="toolnines", check="evaluation"}', values: 0x20 }
      - { series: 'toolnines_healthy{job="toolnines", check="deliveries"}', values: 0x20 }
      - { series: 'toolnines_healthy{job="toolnines", check="disk"}', values: 0x20 }
      - { series: 'toolnines_intake_events_total{job="toolnines", outcome="accepted"}', values: 0+100x20 }
      - { series: 'toolnines_intake_events_total{job="toolnines", outcome="failed"}', values: 0+100x20 }
      - { series: 'toolnines_kafka_dead_letters_total{job="toolnines"}', values: 0+1x20 }
      - { series: 'toolnines_refused_events_total{job="toolnines"}', values: 0+1x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="ToolninesProcessDown"}', value: 1 }
          - { labels: '{alertname="ToolninesNotEvaluating"}', value: 1 }
          - { labels: '{alertname="ToolninesDependencyDown"}', value: 1 }
          - { labels: '{alertname="ToolninesTurningEventsAway"}', value: 1 }
          - { labels: '{alertname="ToolninesEvaluationStalled"}', value: 1 }
          - { labels: '{alertname="ToolninesDeliveriesFailing"}', value: 1 }
          - { labels: '{alertname="ToolninesDiskNearlyFull"}', value: 1 }
          - { labels: '{alertname="ToolninesRefusingEvents"}', value: 1 }
          - { labels: '{alertname="ToolninesDeadLetters"}', value: 1 }

  - name: two evaluators
    interval: 1m
    input_series:
      - { series: 'toolnines_evaluator_active{job="toolnines", instance="a"}', values: 1x20 }
      - { series: 'toolnines_evaluator_active{job="toolnines", instance="b"}', values: 1x20 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - { labels: '{alertname="ToolninesSeveralEvaluators"}', value: 1 }
