# Three shards that split Kafka's partitions, and a merger that exports the figures of the whole.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - shards
  - merger
  - ../monitoring
