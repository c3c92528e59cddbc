# docs/operating.md says how to make the secret and the images that these need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: mammetry

resources:
  - api.yaml
  - workers.yaml
  - scaling.yaml
  - postgres.yaml
  - redis.yaml
  - minio.yaml
  - network.yaml

images:
  - { name: mammetry, newTag: 0.1.0 }
  - { name: mammetry-minio, newTag: 0.1.0 }

secretGenerator:
  - name: site
    literals: [site.toml=]

patches:
  - path: patches/mammetry.yaml
    target: { kind: Deployment }
  - path: patches/contained.yaml
    target: { kind: Deployment|StatefulSet }
