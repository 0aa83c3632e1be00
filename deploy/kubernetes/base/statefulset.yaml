apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: recalld
spec:
  serviceName: recalld
  # A second replica would get outcomes whose predictions went to the first. See ../sharded for more than one.
  replicas: 1
  podManagementPolicy: Parallel
  template:
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Else every mount would open the state files to the group.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: recalld
          image: recalld
          args:
            - serve
            - --config
            - /etc/recalld/recalld.yaml
            - --listen
            - 0.0.0.0:19647
            # A folder of the daemon's own: the volume's root belongs to root.
            - --state-dir
            - /var/lib/recalld/state
          ports:
            - {name: http, containerPort: 19647}
          # Allows ten minutes to restore the state.
          startupProbe:
            httpGet: {path: /-/healthy, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /-/healthy, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /-/ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # A snapshot is written by a forked child, so pages that change meanwhile are held twice.
          resources:
            requests: {cpu: 500m, memory: 4Gi}
            limits: {memory: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/recalld, readOnly: true}
            - {name: secrets, mountPath: /run/secrets/recalld, readOnly: true}
            - {name: state, mountPath: /var/lib/recalld}
      volumes:
        - name: config
          configMap: {name: recalld}
        - name: secrets
          secret: {secretName: recalld, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
