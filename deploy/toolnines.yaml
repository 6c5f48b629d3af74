# The settings of both Compose files. docs/reference/settings.md lists them all.
retention:
  rawDays: 30
  rollupMonths: 13
