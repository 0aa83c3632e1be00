# The host names are the services of ../compose/compose.yaml.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - recalld.rules.yml

alerting:
  alertmanagers:
    - static_configs:
        - targets: [alertmanager:9093]

scrape_configs:
  - job_name: recalld  # RecalldDown looks for this name
    static_configs:
      - targets: [recalld:19647]
