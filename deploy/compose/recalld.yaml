listen: 0.0.0.0:19647
inputs:
  - zmq_pull: tcp://0.0.0.0:19648
security:
  # Sound only while compose.yaml publishes the ports on loopback. Set a token and CURVE keys before you open them.
  trusted_network: true
  allowed_hosts: [recalld]
