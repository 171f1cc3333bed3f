apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gate
resources:
  - namespace.yaml
  - server.yaml
  - network-policy.yaml
  - scaling.yaml
images:
  # Set newName and newTag to where you pushed the image.
  - name: gate
    newTag: local
