# The only pod with the owner's URL. A new replica exits until it has run, and the old ones go on serving.
apiVersion: batch/v1
kind: Job
metadata:
  name: tallygate-migrate
  namespace: tallygate
spec:
  backoffLimit: 4
  ttlSecondsAfterFinished: 600
  template:
    metadata:
      labels: {app.kubernetes.io/name: tallygate, app.kubernetes.io/component: migration}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: migrate
          image: tallygate
          args: [database, migrate]
          env:
            - name: TALLYGATE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: tallygate-owner, key: url}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
