apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: redis
spec:
  serviceName: redis
  selector:
    matchLabels:
      app.kubernetes.io/name: humangate-redis
  template:
    metadata:
      labels:
        app.kubernetes.io/name: humangate-redis
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: redis
          image: redis:8-alpine
          # Each write is on disk before the bot acknowledges a delivery. At maxmemory
          # Redis refuses writes; the rest of the limit below is for rewriting its log.
          command: [redis-server, --include, /secrets/redis_auth, --dir, /data,
            --appendonly, "yes", --appendfsync, always, --maxmemory, 512mb, --maxmemory-policy, noeviction]
          ports:
            - name: redis
              containerPort: 6379
          livenessProbe:
            tcpSocket: {port: redis}
          readinessProbe:
            tcpSocket: {port: redis}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: secrets
          secret:
            secretName: humangate
            defaultMode: 0440
            items:
              - {key: redis_auth, path: redis_auth}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: redis
spec:
  selector:
    app.kubernetes.io/name: humangate-redis
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
# Whoever can write to Redis can forge an approval.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: redis
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: humangate-redis
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: humangate
      ports:
        - port: redis
