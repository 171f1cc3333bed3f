apiVersion: apps/v1
kind: Deployment
metadata:
  name: gate
spec:
  # The autoscaler sets the number of replicas.
  selector:
    matchLabels: {app.kubernetes.io/name: gate}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gate}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Runs get --timeout plus 10 s to finish, after the pause below.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        # Otherwise each start would change the mode of every user's files.
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gate}
      containers:
        - name: gate
          image: gate
          # The server admits runs until nine tenths of the memory limit are reserved: four at once with these limits.
          args: [serve, --state=/var/lib/gate, "--listen=:8750", "--link=:8751", --memory=512MiB, --tmp=256MiB]
          env:
            - name: GATE_DATABASE_URL
              valueFrom:
                secretKeyRef: {name: gate-database, key: url}
          ports:
            - {name: http, containerPort: 8750}
            - {name: link, containerPort: 8751}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          # Not /healthz: a replica outlasts an absent database, and a restart would lose its REPLs.
          livenessProbe:
            tcpSocket: {port: http}
            timeoutSeconds: 5
          lifecycle:
            # The server refuses new runs from SIGTERM on, so the Service must stop sending them first.
            preStop:
              sleep: {seconds: 5}
          resources:
            # The server promises this memory to runs, so the node must really have it.
            requests: {cpu: "1", memory: 4Gi, ephemeral-storage: 1Gi}
            limits: {cpu: "4", memory: 4Gi, ephemeral-storage: 4Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/gate}
            - {name: cache, mountPath: /var/cache/gate}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: state
          persistentVolumeClaim: {claimName: gate-state}
        - name: cache
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: gate
spec:
  selector: {app.kubernetes.io/name: gate}
  ports:
    - {name: http, port: 8750, targetPort: http}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gate-state
spec:
  # Every replica mounts this one volume, and flock must work across them.
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 100Gi}
