# What the API and the workers share.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 40 # longer than MAMMETRY_DRAIN_SECONDS
      securityContext: { runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001 }
      containers:
        - name: main
          image: mammetry
          securityContext: { readOnlyRootFilesystem: true }
          env:
            - name: POSTGRES_PASSWORD
              valueFrom: { secretKeyRef: { name: mammetry, key: POSTGRES_PASSWORD } }
            - name: REDIS_PASSWORD
              valueFrom: { secretKeyRef: { name: mammetry, key: REDIS_PASSWORD } }
            - name: MAMMETRY_S3_ACCESS_KEY
              valueFrom: { secretKeyRef: { name: mammetry, key: MAMMETRY_S3_ACCESS_KEY } }
            - name: MAMMETRY_S3_SECRET_KEY
              valueFrom: { secretKeyRef: { name: mammetry, key: MAMMETRY_S3_SECRET_KEY } }
            - name: MAMMETRY_DATABASE_URL
              value: postgresql://mammetry:$(POSTGRES_PASSWORD)@postgres:5432/mammetry
            - name: MAMMETRY_BROKER_URL
              value: redis://:$(REDIS_PASSWORD)@redis:6379/0
            - name: MAMMETRY_S3_ENDPOINT
              value: http://minio:9000
            - name: MAMMETRY_DATA
              value: /var/lib/mammetry
          volumeMounts:
            - { name: home, mountPath: /var/lib/mammetry }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: home, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
