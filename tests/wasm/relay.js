// A TCP relay on loopback that holds every byte back, each way, for half of a round trip.
import { once } from "node:events";
import { connect, createServer } from "node:net";

/** Gives a stand-in for the server, for `rig.open`. */
export async function relayTo(rig, server, roundTripMs) {
  const sockets = new Set();
  const forward = (from, to) => {
    sockets.add(from.setNoDelay());
    // Timers of one length fire in their order.
    from.on("data", (bytes) => setTimeout(() => to.write(bytes), roundTripMs / 2));
    from.on("close", () => setTimeout(() => to.destroy(), roundTripMs / 2));
    from.on("error", () => {});
  };
  const relay = createServer((near) => {
    const far = connect(server.httpPort, "127.0.0.1");
    forward(near, far);
    forward(far, near);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  rig.atClose.push(() => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  });
  return { ...server, httpPort: relay.address().port };
}
