apiVersion: apps/v1
kind: StatefulSet
metadata: { name: minio }
spec:
  serviceName: minio
  selector: { matchLabels: { app: minio } }
  template:
    metadata: { labels: { app: minio } }
    spec:
      securityContext: { runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001 }
      containers:
        - name: main
          image: mammetry-minio
          args: [minio, server, /data, --address, "0.0.0.0:9000"]
          env:
            - name: MINIO_ROOT_USER
              valueFrom: { secretKeyRef: { name: mammetry, key: MAMMETRY_S3_ACCESS_KEY } }
            - name: MINIO_ROOT_PASSWORD
              valueFrom: { secretKeyRef: { name: mammetry, key: MAMMETRY_S3_SECRET_KEY } }
            - { name: MINIO_BROWSER, value: "off" }
            - { name: MINIO_CALLHOME_ENABLE, value: "off" }
            - { name: MINIO_UPDATE, value: "off" }
          readinessProbe:
            httpGet: { path: /minio/health/cluster, port: 9000 }
          resources: { requests: { cpu: 250m, memory: 1Gi } }
          volumeMounts: [{ name: data, mountPath: /data }]
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 500Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: minio }
spec:
  selector: { app: minio }
  ports: [{ port: 9000 }]
