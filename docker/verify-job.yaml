# Verifies an archive of recordings in 8 shards. Keep `completions` and --shard in step.
apiVersion: batch/v1
kind: Job
metadata:
  name: lockstep-verify
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      # An evicted shard starts again, however often that happens.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # A divergence or a bad file would only repeat, and the other shards should finish.
      - action: FailIndex
        onExitCodes: {operator: In, values: [1, 2]}
  template:
    spec:
      restartPolicy: Never
      enableServiceLinks: false
      securityContext:
        fsGroup: 10001
      containers:
        - name: verify
          image: lockstep:1.1.0
          args: [verify, --json, --shard=$(SHARD)/8, /archive]
          workingDir: /traces # Where a divergence leaves its trace.
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests: {cpu: "2", memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: archive, mountPath: /archive, readOnly: true}
            - {name: archive, mountPath: /traces, subPath: traces}
      volumes:
        - name: archive
          persistentVolumeClaim: {claimName: lockstep-archive}
