apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
nameSuffix: -merger
labels:
  - pairs: {app.kubernetes.io/component: merger}
    includeSelectors: true
configMapGenerator:
  - name: recalld
    behavior: replace
    files: [recalld.yaml]
