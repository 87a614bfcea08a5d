// Frames a second of the page in a battle of 20,000 units, beside one of 200. Headless Chromium
// draws without a GPU and shares the cores with the server, so a desktop does better.
//
//     LOCKSTEP_BUILD=build/release node tests/bench/page/frames.js
import { Rig, launchBrowser, until } from "../../e2e/browser/rig.js";

const SAMPLE_MS = 4000;

function sample(durationMs) {
  const { stage, client } = window;
  const draw = stage.draw.bind(stage);
  const totals = { frames: 0, drawMs: 0, entities: 0 };
  stage.draw = (nowMs) => {
    draw(nowMs);
    totals.frames++;
    totals.drawMs += performance.now() - nowMs;
    totals.entities += stage.scene.count;
  };
  const report = () => ({
    framesPerSecond: (1000 * totals.frames) / durationMs,
    scriptMsPerFrame: totals.drawMs / totals.frames,
    entities: totals.entities / totals.frames,
    roundTripMs: client.roundTripMs,
  });
  return new Promise((resolve) => setTimeout(() => resolve(report()), durationMs));
}

const browser = await launchBrowser();
const results = [];
for (const units of [200, 20000]) {
  const rig = new Rig(await browser.newContext({ viewport: { width: 1280, height: 720 } }));
  try {
    const flags = ["--game", "armies", "--set", `units=${units}`, "--seed", 1, "--workers", 1];
    const server = await rig.serve([...flags, "--allow-all-seeing", "--client-budget", 20000]);
    const page = await rig.open(server, { room: "main", watch: "" });
    await until(page, () => window.client?.view === -2);
    rig.start("lockstep-client", "bots", server.address, "--count", 1, "--seconds", 60);
    await until(page, () => window.client.tick > 20);
    const figures = Object.entries(await page.evaluate(sample, SAMPLE_MS));
    results.push(Object.fromEntries(figures.map(([name, value]) => [name, +value.toFixed(1)])));
  } finally {
    await rig.close();
  }
}
await browser.close();
console.table(results);
console.log(
  `Frame rate, large over small: ${(results[1].framesPerSecond / results[0].framesPerSecond).toFixed(2)}`,
);
