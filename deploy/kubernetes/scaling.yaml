# KEDA keeps one worker for every targetValue waiting jobs. The depth comes from the job table, not Redis.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: scoring }
spec:
  scaleTargetRef: { name: scoring }
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - type: metrics-api
      metadata:
        url: http://api.mammetry.svc:8000/metrics
        format: prometheus
        valueLocation: mammetry_queue_depth{queue="scoring"}
        targetValue: "10"
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: { name: matching }
spec:
  scaleTargetRef: { name: matching }
  minReplicaCount: 1
  maxReplicaCount: 20
  triggers:
    - type: metrics-api
      metadata:
        url: http://api.mammetry.svc:8000/metrics
        format: prometheus
        valueLocation: mammetry_queue_depth{queue="matching"}
        targetValue: "2"
