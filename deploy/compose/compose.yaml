# Ports are published on loopback only, because nothing here asks for a password worth the name.
name: recalld

x-service: &service
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  recalld:
    <<: *service
    image: recalld
    pull_policy: build
    build:
      context: ../..
      dockerfile: deploy/compose/Dockerfile
    read_only: true
    stop_grace_period: 1m
    ports: ["127.0.0.1:19647:19647", "127.0.0.1:19648:19648"]
    volumes:
      - ./recalld.yaml:/etc/recalld/recalld.yaml:ro
      - recalld:/var/lib/recalld

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ../prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.28.1
    ports: ["127.0.0.1:9093:9093"]
    volumes:
      - ../prometheus/alertmanager.yml:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

  grafana:
    <<: *service
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/recalld/recalld-models.json
    volumes:
      - ../grafana/provisioning:/etc/grafana/provisioning:ro
      - ../grafana/dashboards:/etc/grafana/dashboards/recalld:ro
      - grafana:/var/lib/grafana

volumes:
  recalld:
  prometheus:
  alertmanager:
  grafana:
