# Servers under Agones. Push the image to your registry, and name it below.
# The keys come from a Secret: docs/operating.md makes it.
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
      # An allocation adds one, and the server takes it off when the room has closed.
      counters:
        rooms: {count: 0, capacity: 64}
      template:
        spec:
          terminationGracePeriodSeconds: 15 # Longer than the server's drain.
          enableServiceLinks: false # Or a Service named lockstep would set LOCKSTEP_PORT.
          securityContext:
            fsGroup: 10001
          containers:
            - name: server
              image: lockstep:1.1.0
              args:
                - serve
                - --bind=0.0.0.0
                - --json
                - --max-rooms=64
                - --record=/archive/$(POD)
                # In one folder, so that any server answers for a match whose own has gone.
                - --results=/archive/.results
                # One key for the Fleet, so that clients can pin it.
                - --key-file=/keys/server-key
                - --join-key-file=/keys/join-key
              env:
                - name: POD
                  valueFrom:
                    fieldRef: {fieldPath: metadata.name}
              resources:
                requests: {cpu: "1", memory: 512Mi}
                limits: {memory: 2Gi}
              securityContext:
                runAsNonRoot: true
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: keys, mountPath: /keys, readOnly: true}
                - {name: temporary, mountPath: /tmp}
                - {name: archive, mountPath: /archive}
          volumes:
            - name: keys
              secret: {secretName: lockstep, defaultMode: 288} # 0440: for the fsGroup.
            - {name: temporary, emptyDir: {}}
            - name: archive
              persistentVolumeClaim: {claimName: lockstep-archive}
