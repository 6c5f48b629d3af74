# Two analyses for Argo Rollouts. See docs/releases.md for the Rollout that uses them.
#
# The gate is a step, and measures once: promote goes on, roll_back aborts, and too_early is inconclusive, which
# pauses the rollout. It has no `count`, since Argo takes a count that is reached within its limits for a success.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: toolnines-gate
spec:
  args:
    - name: version
    - name: service
      value: default
    - name: environment
      value: default
    - name: url
      value: http://toolnines:4318
    - name: token
      valueFrom:
        secretKeyRef:
          name: toolnines-gate
          key: token
  metrics:
    - name: verdict
      successCondition: result == "promote"
      failureCondition: result == "roll_back"
      provider:
        web:
          url: "{{args.url}}/api/v1/releases/{{args.version}}?service={{args.service}}&environment={{args.environment}}"
          headers:
            - key: Authorization
              value: "Bearer {{args.token}}"
          timeoutSeconds: 60
          jsonPath: "{$.verdict}"
---
# The watch runs in the background, and aborts the rollout as soon as the verdict is roll_back.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: toolnines-watch
spec:
  args:
    - name: version
    - name: service
      value: default
    - name: environment
      value: default
    - name: url
      value: http://toolnines:4318
    - name: token
      valueFrom:
        secretKeyRef:
          name: toolnines-gate
          key: token
  metrics:
    - name: verdict
      interval: 1m
      failureCondition: result == "roll_back"
      # A version that has made no call yet is a 404, which Argo counts as an error.
      initialDelay: 2m
      consecutiveErrorLimit: 60
      provider:
        web:
          url: "{{args.url}}/api/v1/releases/{{args.version}}?service={{args.service}}&environment={{args.environment}}"
          headers:
            - key: Authorization
              value: "Bearer {{args.token}}"
          timeoutSeconds: 60
          jsonPath: "{$.verdict}"
