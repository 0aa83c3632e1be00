apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: recalld
spec:
  # Makes the job "recalld", which the rules look for, whatever the Service is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: recalld
  endpoints:
    - port: http
      interval: 15s
      relabelings:
        # A pod keeps its name over a restart, but not its address.
        - sourceLabels: [__meta_kubernetes_pod_name]
          targetLabel: instance
