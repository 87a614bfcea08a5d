# Reserves one room on a server of the Fleet: kubectl create -f docker/allocation.yaml -o yaml
# The answer's status has the server's address and ports.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  # A server that has matches already comes first, so that the others can be scaled down.
  selectors:
    - matchLabels: {agones.dev/fleet: lockstep}
      gameServerState: Allocated
      counters:
        rooms: {minAvailable: 1}
    - matchLabels: {agones.dev/fleet: lockstep}
      gameServerState: Ready
      counters:
        rooms: {minAvailable: 1}
  counters:
    rooms: {action: Increment, amount: 1}
