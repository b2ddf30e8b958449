apiVersion: apps/v1
kind: Deployment
metadata:
  name: humangate
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: humangate
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/name: humangate
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add variables that start with HUMANGATE_
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: humangate
      containers:
        - name: humangate
          image: humangate
          envFrom:
            - configMapRef:
                name: humangate
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop: # deliveries keep arriving until the Service has dropped the pod
              exec:
                command: [sleep, "5"]
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 3Gi} # mostly for git; see the limits in docs/change.md
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: mirrors, mountPath: /data}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: mirrors # only a cache
          emptyDir: {}
        - name: secrets
          secret:
            secretName: humangate
            defaultMode: 0440
---
apiVersion: v1
kind: Service
metadata:
  name: humangate
spec:
  selector:
    app.kubernetes.io/name: humangate
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: humangate
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: humangate
