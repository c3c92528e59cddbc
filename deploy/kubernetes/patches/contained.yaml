# What every pod has.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they set variables such as REDIS_PORT, which pass for settings
      securityContext:
        runAsNonRoot: true
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: main
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
