// What is wrong with a replay: its divergence, its damage, and what a trace explains. Each stays on
// show wherever the timeline is.
import { element, write } from "./dom.js";
import { tickText } from "./marks.js";

/** @import { Client } from "../lib/client.js" */
/** @import { Explanation, Timeline } from "../lib/replay.js" */

/**
 * The name of the inspector's row for the field that differs.
 * @param {Explanation} explanation
 */
export function fieldOf({ component, field }) {
  return [component, field].filter(Boolean).join(".");
}

/** @param {Explanation} explanation */
function describeExplanation(explanation) {
  const { differs, part, stage, system, entity, holder, compared_with } = explanation;
  if (!differs) return "no difference from this machine";
  const when = system && (stage === "system" ? `system ${system}` : system);
  const place = [when, entity && `entity ${entity}`, holder, fieldOf(explanation)].filter(Boolean);
  const [here, there] = [explanation.here, explanation.there].map((value) => JSON.stringify(value));
  const what = !part
    ? `the step fails ${explanation.failure_here ? "here" : "there"}`
    : compared_with === "before"
      ? `changed from ${there} to ${here}`
      : `${here} here, ${there} there`;
  return place.length ? `${place.join(", ")}: ${what}` : what;
}

/**
 * The chip is green only for a tick that was simulated to its hash, in a file that has no fault.
 * @param {Client} client
 * @param {Timeline} timeline
 * @returns {[string, string]} its text and its class
 */
function chipOf({ verdict, outline }, { verified, hash, recordedHash, lastTick }) {
  if (verdict?.divergence) return [`✗ diverges at tick ${tickText(verdict.divergence.tick)}`, "bad"];
  if (outline?.explanation?.differs)
    return [`✗ trace differs at tick ${tickText(outline.explanation.tick)}`, "bad"];
  const damage = outline?.marks.find(({ kind }) => kind === "damage");
  if (damage) return [`✗ damaged after tick ${tickText(damage.tick)}`, "bad"];
  if (verdict?.error) return ["✗ could not be verified", "bad"];
  if (!verified)
    return hash === recordedHash ? ["keyframe, only loaded", "warn"] : ["✗ not verified", "bad"];
  if (!verdict || verdict.finished) return ["✓ verified", "good"];
  return [`checking… ${Math.min(Math.floor((100 * verdict.agreed_ticks) / (lastTick + 1)), 99)}%`, ""];
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} text
 * @param {string} [detail]
 */
function showFinding(id, title, text, detail = "") {
  element(id).hidden = false;
  write(element(`${id}-title`), title);
  write(element(`${id}-text`), text);
  write(element(`${id}-detail`), detail);
}

/**
 * @param {Client} client
 * @param {Timeline} timeline
 */
export function showFindings(client, timeline) {
  const [text, tone] = chipOf(client, timeline);
  write(element("verified"), text);
  element("verified").className = `chip ${tone}`;

  const { verdict, outline } = client;
  const [divergence, explanation] = [verdict?.divergence, outline?.explanation];
  element("divergence").hidden = !divergence;
  if (divergence) {
    const { tick, hash, recorded_hash, message } = divergence;
    const cause = message.replace(/^diverges at tick \d+: /, "");
    const advice =
      "To find the field, run “lockstep verify” here. Then open this replay on the machine that " +
      "recorded it, with --trace and the trace that verify wrote.";
    showFinding(
      "divergence",
      `Diverges at tick ${tickText(tick)}`,
      hash ? `here\u00a0${hash}, recorded\u00a0${recorded_hash}` : cause,
      hash ? `${cause[0].toUpperCase()}${cause.slice(1)}. ${advice}` : advice,
    );
  }
  element("explanation").hidden = !explanation;
  if (explanation)
    showFinding(
      "explanation",
      `Trace of tick ${tickText(explanation.tick)}`,
      describeExplanation(explanation),
      [
        explanation.meaning,
        ...[explanation.failure_here, explanation.failure_there].filter(Boolean),
        `Here: ${explanation.hash_here ?? "failed"}, ${explanation.build_here}`,
        `There: ${explanation.hash_there ?? "failed"}, ${explanation.build_there}`,
      ].join("\n"),
    );
  const damage = outline?.marks.find(({ kind }) => kind === "damage");
  element("damage").hidden = !damage && !verdict?.error;
  element("damage-go").hidden = !damage;
  if (damage)
    showFinding(
      "damage",
      `Damaged after tick ${tickText(damage.tick)}`,
      damage.until ? `readable again from tick ${tickText(damage.until)}` : "nothing later can be read",
      damage.message,
    );
  else if (verdict?.error) showFinding("damage", "Could not be verified", "", verdict.error);
}
