apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../base
nameSuffix: -shard
labels:
  - pairs: {app.kubernetes.io/component: shard}
    includeSelectors: true
configMapGenerator:
  - name: recalld
    behavior: replace
    files: [recalld.yaml]
replicas:
  - {name: recalld, count: 3}  # must equal the n of `shard: ordinal/n` in recalld.yaml
