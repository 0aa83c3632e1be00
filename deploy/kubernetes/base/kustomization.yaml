apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - service.yaml
  - statefulset.yaml
labels:
  - pairs: {app.kubernetes.io/name: recalld}
    includeSelectors: true
configMapGenerator:
  - name: recalld
    files: [recalld.yaml]
images:
  - {name: recalld, newName: registry.example.com/recalld, newTag: 0.1.0}  # where you pushed it
