# The settings of both Compose files. docs/configuration.md lists them all.
retention:
  rawDays: 30
  rollupMonths: 13
