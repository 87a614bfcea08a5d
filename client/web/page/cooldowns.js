// The timers of the player's avatar, such as the wait for an ability.
import { Role } from "../lib/schema.js";
import { element, resize, write } from "./dom.js";
import { fieldsIn, isNumber, valueOf } from "./hints.js";

/** @import { Match } from "../lib/client.js" */
/** @import { Schema } from "../lib/schema.js" */
/** @import { Scene } from "./scene.js" */

export class Cooldowns {
  /** @param {Schema} schema */
  constructor(schema) {
    this.fields = fieldsIn(schema, Role.COMPONENT).filter(
      (field) => field.hint.role === "cooldown" && isNumber(field),
    );
  }

  /**
   * @param {Match} match
   * @param {Scene} scene
   */
  show({ mirror, tickRate }, scene) {
    const avatar = scene.avatar < 0 ? null : mirror.entity(scene.id(scene.avatar));
    const fields = this.fields.filter(({ type }) => avatar?.[type.name]);
    resize(element("cooldowns"), fields.length, "li").forEach((chip, place) => {
      const field = fields[place];
      const name = field.hint.text("name") || field.type.name;
      const seconds = (Number(valueOf(avatar?.[field.type.name], field)) - mirror.tick) / tickRate;
      chip.className = seconds > 0 ? "chip" : "chip good";
      write(chip, seconds > 0 ? `${name} ${seconds.toFixed(1)}` : name);
    });
  }
}
