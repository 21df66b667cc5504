apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-the-database
  namespace: tallygate
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    # Add a `to` with your database's address.
    - ports:
        - {protocol: TCP, port: 5432}
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
          podSelector:
            matchLabels: {k8s-app: kube-dns}
      ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: gateway
  namespace: tallygate
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tallygate, app.kubernetes.io/component: gateway}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {tallygate/client: "true"}
      ports:
        - {protocol: TCP, port: 8700}
  egress:
    # MCP servers, models and collectors in the cluster.
    - to:
        - namespaceSelector:
            matchLabels: {tallygate/upstream: "true"}
    # Public HTTPS, which leaves out the clouds' metadata services.
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
        - ipBlock: {cidr: "2000::/3"}
      ports:
        - {protocol: TCP, port: 443}
