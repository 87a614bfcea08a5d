# Servers under Agones. Push the image to your registry, and name it below.
# The join key comes from a Secret: docs/containers.md makes it.
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: lockstep
spec:
  replicas: 2
  template:
    spec:
      ports:
        - {name: game, portPolicy: Dynamic, containerPort: 7777, protocol: UDP}
        - {name: web, portPolicy: Dynamic, containerPort: 7780, protocol: TCP}
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      # The server keeps this up to date, for allocations and autoscalers.
      counters:
        rooms: {count: 0, capacity: 64}
      template:
        spec:
          terminationGracePeriodSeconds: 15 # Longer than the server's drain.
          securityContext:
            fsGroup: 10001
          containers:
            - name: server
              image: lockstep:1.0.0
              args: [serve, --bind=0.0.0.0, --json, --max-rooms=64, --record=/archive/$(POD)]
              env:
                - name: POD
                  valueFrom:
                    fieldRef: {fieldPath: metadata.name}
                - {name: LOCKSTEP_KEY_FILE, value: /data/server.key}
                - name: LOCKSTEP_JOIN_KEY
                  valueFrom:
                    secretKeyRef: {name: lockstep, key: join-key}
              resources:
                requests: {cpu: "1", memory: 512Mi}
                limits: {memory: 2Gi}
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: data, mountPath: /data}
                - {name: temporary, mountPath: /tmp}
                - {name: archive, mountPath: /archive}
          volumes:
            - {name: data, emptyDir: {}}
            - {name: temporary, emptyDir: {}}
            - name: archive
              persistentVolumeClaim: {claimName: lockstep-archive}
