apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gate
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gate}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    # A replica that goes takes its REPLs along, so shrink slowly.
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 600}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gate
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: gate}
