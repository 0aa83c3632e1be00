# Producers post to http://recalld:19647/api/v1/events with the token.
security:
  token_file: /run/secrets/recalld/token
limits:
  join_memory: 2GiB  # keep the container's memory limit well above this
