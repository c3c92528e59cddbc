# scaling.yaml sets the number of replicas.
apiVersion: apps/v1
kind: Deployment
metadata: { name: scoring }
spec:
  selector: { matchLabels: { app: scoring } }
  template:
    metadata: { labels: { app: scoring } }
    spec:
      containers:
        - name: main
          args: [mammetry, worker, --queue, scoring]
          env:
            - { name: MAMMETRY_ALIVE_FILE, value: /var/lib/mammetry/alive }
            - { name: MAMMETRY_SCORING_SLOTS, value: "1" }
          livenessProbe:
            exec: { command: [sh, -c, "find /var/lib/mammetry/alive -mmin -1 | grep -q ."] }
            initialDelaySeconds: 60
            periodSeconds: 20
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 4Gi }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: matching }
spec:
  selector: { matchLabels: { app: matching } }
  template:
    metadata: { labels: { app: matching } }
    spec:
      containers:
        - name: main
          args: [mammetry, worker, --queue, matching]
          env:
            - { name: MAMMETRY_ALIVE_FILE, value: /var/lib/mammetry/alive }
            - { name: MAMMETRY_MATCHING_SLOTS, value: "1" }
          livenessProbe:
            exec: { command: [sh, -c, "find /var/lib/mammetry/alive -mmin -1 | grep -q ."] }
            initialDelaySeconds: 60
            periodSeconds: 20
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { memory: 8Gi }
