apiVersion: apps/v1
kind: Deployment
metadata:
  name: tallygate
  namespace: tallygate
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {app.kubernetes.io/name: tallygate, app.kubernetes.io/component: gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tallygate, app.kubernetes.io/component: gateway}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The drain delay, then 30 seconds for calls in progress, then time to settle them.
      terminationGracePeriodSeconds: 50
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: tallygate, app.kubernetes.io/component: gateway}
      initContainers:
        # A Secret's files belong to root, and the gateway's must be private to its user.
        - name: secrets
          image: tallygate
          command:
            - sh
            - -ec
            - |
              install --directory --mode 0700 "$TALLYGATE_HOME" /run/private/secrets
              install --mode 0600 /run/given/root.key /run/given/master.keys /run/private/secrets
          volumeMounts:
            - {name: home, mountPath: /var/lib/tallygate}
            - {name: given, mountPath: /run/given, readOnly: true}
            - {name: private, mountPath: /run/private}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: gateway
          image: tallygate
          args: [serve, --host, 0.0.0.0, --json]
          ports:
            - {name: http, containerPort: 8700}
          envFrom:
            - secretRef: {name: tallygate-env}
          env:
            - {name: TALLYGATE_CONFIG, value: /etc/tallygate/tallygate.yaml}
            # Requests still arrive until every node has dropped the pod from the Service.
            - {name: TALLYGATE_DRAIN_DELAY, value: "10"}
            # Without it, each pod would make a SQLite database of its own.
            - name: TALLYGATE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: tallygate-app, key: url}
          volumeMounts:
            - {name: home, mountPath: /var/lib/tallygate}
            # Read-only, since a master key that was made here would be lost with the pod.
            - {name: private, subPath: secrets, mountPath: /var/lib/tallygate/state/secrets, readOnly: true}
            - {name: config, mountPath: /etc/tallygate, readOnly: true}
            - {name: tmp, mountPath: /tmp}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          # Not /readyz: a restart does not mend the database.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # A replica is one worker, which uses one core.
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      volumes:
        - {name: home, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: private, emptyDir: {medium: Memory, sizeLimit: 1Mi}}
        - {name: given, secret: {secretName: tallygate-secrets}}
        - {name: config, configMap: {name: tallygate}}
---
apiVersion: v1
kind: Service
metadata:
  name: tallygate
  namespace: tallygate
spec:
  selector: {app.kubernetes.io/name: tallygate, app.kubernetes.io/component: gateway}
  ports:
    - {name: http, port: 8700, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tallygate
  namespace: tallygate
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: tallygate, app.kubernetes.io/component: gateway}
