# The settings for docs/tutorial.md.
repair:
  verification:
    leastHours: 0 # by default a fix is watched for an hour at least
