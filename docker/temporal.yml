# Temporal's dynamic configuration. The server reads it again while it runs.
limit.maxIDLength:
  - value: 255
