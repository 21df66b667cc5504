apiVersion: v1
kind: Namespace
metadata:
  name: tallygate
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: agents
  labels:
    # This also forbids the host's network, to which no network policy applies.
    pod-security.kubernetes.io/enforce: restricted
    tallygate/client: "true"
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: default
  namespace: agents
automountServiceAccountToken: false
