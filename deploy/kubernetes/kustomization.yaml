# See docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespaces.yaml
  - migration.yaml
  - gateway.yaml
  - gateway-network.yaml
  - agents-network.yaml

images:
  - {name: tallygate, newName: images.example.com/tallygate, newTag: 0.1.0}

configMapGenerator:
  - name: tallygate
    namespace: tallygate
    files: [tallygate.yaml]
    # Replicas apply their file to one database, so old and new pods must follow the same one.
    options: {disableNameSuffixHash: true}
