# Who hears of an alert when none of your own routes (`notify.routes`) decides it.
# The first route that matches wins. Destinations that are not set up are skipped.
routes:
  # Only a critical alert wakes someone.
  - match: { severity: critical }
    to: [slack, slack-webhook, pagerduty, alertmanager, webhook]

  - to: [slack, slack-webhook, alertmanager, webhook]
