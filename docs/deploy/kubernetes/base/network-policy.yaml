apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gate
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: gate}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {gate-client: "true"}
      ports: [{port: 8750}]
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: gate}
      ports: [{port: 8751}]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: gate}
      ports: [{port: 8751}]
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # PostgreSQL, wherever it is. Add a "to" that names yours.
    - ports: [{port: 5432}]
