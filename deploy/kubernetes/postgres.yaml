apiVersion: apps/v1
kind: StatefulSet
metadata: { name: postgres }
spec:
  serviceName: postgres
  selector: { matchLabels: { app: postgres } }
  template:
    metadata: { labels: { app: postgres } }
    spec:
      securityContext: { runAsUser: 999, runAsGroup: 999, fsGroup: 999 }
      containers:
        - name: main
          image: postgres:18
          args: [postgres, -h, 0.0.0.0, -p, "5432", -c, max_connections=300]
          env:
            - { name: PGDATA, value: /var/lib/postgresql/18/docker }
            - { name: POSTGRES_DB, value: mammetry }
            - { name: POSTGRES_USER, value: mammetry }
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: mammetry, key: POSTGRES_PASSWORD } }
          readinessProbe:
            exec: { command: [pg_isready, -h, 127.0.0.1, -p, "5432", -U, mammetry] }
          resources: { requests: { cpu: 500m, memory: 1Gi } }
          volumeMounts: [{ name: data, mountPath: /var/lib/postgresql }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 20Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: postgres }
spec:
  selector: { app: postgres }
  ports: [{ port: 5432 }]
