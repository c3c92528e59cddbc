apiVersion: apps/v1
kind: Deployment
metadata: { name: api }
spec:
  replicas: 2
  selector: { matchLabels: { app: api } }
  template:
    metadata:
      labels: { app: api }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "8000" }
    spec:
      containers:
        - name: main
          args: [mammetry, serve, --host, 0.0.0.0, --port, "8000"]
          env:
            - name: MAMMETRY_TOKEN
              valueFrom: { secretKeyRef: { name: mammetry, key: MAMMETRY_TOKEN } }
            - name: MAMMETRY_CONFIG
              value: /etc/mammetry/site.toml
          ports: [{ name: http, containerPort: 8000 }]
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 10
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: site, mountPath: /etc/mammetry, readOnly: true }
      volumes:
        - { name: site, secret: { secretName: site } }
---
apiVersion: v1
kind: Service
metadata: { name: api }
spec:
  selector: { app: api }
  ports: [{ name: http, port: 8000 }]
