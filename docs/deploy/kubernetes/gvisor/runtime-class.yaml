apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: gvisor
# The name that the nodes' container runtime has for runsc.
handler: runsc
