apiVersion: v1
kind: Service
metadata:
  name: recalld
spec:
  clusterIP: None
  ports:
    - {name: http, port: 19647, targetPort: http}
