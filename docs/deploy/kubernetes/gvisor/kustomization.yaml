apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  # Remove this line if the cluster has the class already.
  - runtime-class.yaml
patches:
  # gVisor keeps file locks within one pod, so two replicas could not share the state volume safely.
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: gate, namespace: gate}
      spec:
        replicas: 1
        strategy: {type: Recreate, rollingUpdate: null}
        template:
          spec: {runtimeClassName: gvisor}
  - patch: |
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: gate, namespace: gate}
      $patch: delete
