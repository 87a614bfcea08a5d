// The page on a world that is too large to send whole, and the library's interest areas.
import assert from "node:assert/strict";
import { checkScreen, exactView, game, pass, runCases, shows, until } from "./rig.js";

const CROWD = game("crowd");
const METRE = 65536;

/** Compares the mirror with the recording, and returns how many units it has. */
async function checkArea(rig, server, view, { left, top, right, bottom }) {
  const [whole] = rig.lockstep("dump", await server.stop(), ...CROWD, "--tick", view.tick, "--view", 0);
  const isWithin = ({ Position: { x, y } }, share) => {
    const [across, down] = [share * (right - left), share * (bottom - top)];
    const isAcross = x / METRE >= left - across && x / METRE <= right + across;
    return isAcross && y / METRE >= top - down && y / METRE <= bottom + down;
  };
  const shown = new Set(view.entities.map(({ id }) => id));
  const isDue = (unit) => isWithin(unit, -0.001) || (shown.has(unit.id) && isWithin(unit, 0.0635));
  assert.deepEqual(view.entities, whole.entities.filter(isDue));
  return view.entities.length;
}

async function aLargeWorldIsAnOverviewUntilZoomedIn(rig) {
  const server = await rig.serve([...CROWD, "--set", "units=20000", "--tick-rate", 10, "--client-budget", 800]);
  const page = await rig.open(server, { room: "main" });
  await shows(page, "#hidden-note", "1 in 8");
  await exactView(page);
  const extent = await until(page, () => window.stage.scene.count > 2000 && window.stage.scene.extent());
  assert(extent.right - extent.left > 210 && extent.bottom - extent.top > 210);
  await checkScreen(page, "overview");

  await page.evaluate(() => {
    const { client, stage } = window;
    const setArea = client.setArea.bind(client);
    client.setArea = (area) => setArea((window.area = area));
    stage.camera.show(30);
    stage.camera.pan(1000, 0);
  });
  await until(page, () => window.client.sampling === 1);
  await pass(page, 5);
  const [view, area] = [await exactView(page), await page.evaluate(() => window.area)];
  await checkScreen(page, "close-up");
  await page.evaluate(() => window.stage.recentre());
  await shows(page, "#hidden-note", "1 in 8");
  assert.equal(await page.evaluate(() => window.client.match.mirror.stats.mismatches), 0);
  assert((await checkArea(rig, server, view, area)) > 500);
}

async function theLibraryMovesAndClearsAnArea(rig) {
  const server = await rig.serve([...CROWD, "--set", "units=1500"]);
  const page = await rig.open(server);
  const box = { left: 10, top: 20, right: 30, bottom: 40 };
  await page.evaluate(async (area) => {
    const { Client } = await import("./lib/client.js");
    window.present = new Set();
    const onPresence = (id, how) => {
      const isRight = how === "entered" ? !window.present.has(id) : how === "left" && window.present.delete(id);
      if (!isRight) throw new Error(`${id} was wrongly ${how}`);
      if (how === "entered") window.present.add(id);
    };
    window.client = new Client(`ws://${location.host}/ws`, { area, onPresence });
  }, { ...box, left: 40, right: 60 });
  assert((await exactView(page)).entities.length < 300);
  await page.evaluate(() => window.client.setArea(null));
  await until(page, () => window.present.size === 1500 && window.client.sampling === 0);
  await assert.rejects(page.evaluate(() => window.client.setArea({ left: 1 })), /left <= right/);
  await page.evaluate((area) => window.client.setArea(area), box);
  await until(page, () => window.client.sampling === 1);
  await pass(page, 30);
  const view = await exactView(page);
  await until(page, () => {
    const { count, slots, generations } = window.client.match.mirror.table("Position", ["x"]);
    const ids = Array.from({ length: count }, (_, row) => `${slots[row]}v${generations[row]}`);
    return count === window.present.size && ids.every((id) => window.present.has(id));
  });
  assert((await checkArea(rig, server, view, box)) > 100);
}

runCases("interest areas", [aLargeWorldIsAnOverviewUntilZoomedIn, theLibraryMovesAndClearsAnArea]);
