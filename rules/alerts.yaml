# What raises an alert. Any of these can be set under `detection:` in your own settings file.
# `toolnines replay --config FILE PATH...` shows what your settings would have fired.

# How much evidence a rise needs: low, normal or high. Each step up alerts sooner, and falsely more often.
sensitivity: normal

# The share of a tool's calls that may fail as Unknown. 0.01 is two nines.
unknownRate: 0.01

# Either of the two above, for some tools. * stands for any text, and the first match wins:
#   tools:
#     "mcp__*": { sensitivity: low, unknownRate: 0.05 }
tools: {}

# How long a minute waits for its events before it is judged for good. Until then it is judged provisionally.
latenessSeconds: 120

# A change that lasts this long becomes the new normal.
acceptAfterHours: 24

# A new Unknown error alerts once it has hit this many sessions.
newGroupSessions: 3

# A tool is slow when its calls take this many times as long as usual.
latencyFactor: 1.5

# The shortest silence that alerts.
silentAfterMinutes: 15

# info, warning, critical, or off for no alert at all.
severities:
  unknown_error_rate: critical
  error_rate_anomaly: warning
  new_unknown_group: warning
  latency_rise: warning
  tool_silent: warning
  feed_silent: warning
  objective_burn: warning

# A rise is critical when its class is Unknown, or when it adds this share of calls to the usual failures.
criticalRise: 0.2

# Each service and environment has its own budget. An objective may also name a service, environment, tool or model.
objectives:
  - name: harness-reliability
    nines: 3
    classes: [Unknown]
    days: 30
