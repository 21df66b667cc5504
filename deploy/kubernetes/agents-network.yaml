# Policies only add up, so whoever may write one in this namespace can open another way out.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-the-gateway
  namespace: agents
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: tallygate}
          podSelector:
            matchLabels: {app.kubernetes.io/name: tallygate, app.kubernetes.io/component: gateway}
      ports:
        - {protocol: TCP, port: 8700}
    # A name can carry data out, if the cluster's DNS forwards it. See docs/deploy.md.
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
      ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
