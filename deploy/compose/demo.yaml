# Fills the dashboards with simulated models: docker compose -f compose.yaml -f demo.yaml up
services:
  recalld:
    command: [demo, --listen, "0.0.0.0:19647", --trusted-network, --allowed-host, recalld]
