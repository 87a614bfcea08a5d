// The picture of one match: its scene, its ground and its camera.
import { Role, Shape } from "../lib/schema.js";
import { Camera } from "./camera.js";
import { css, setTeamColours } from "./colours.js";
import { Hint, Singletons, fieldsIn, valueOf } from "./hints.js";
import { Interest } from "./interest.js";
import { Looks } from "./looks.js";
import { BURST_MS, Painter } from "./painter.js";
import { Scene } from "./scene.js";
import { Terrain } from "./terrain.js";

/** @import { Field } from "./hints.js" */
/** @import { Match } from "../lib/client.js" */
/** @import { PageClient } from "./connection.js" */
/** @import { Box, Point } from "./camera.js" */
/** @import { Burst } from "./painter.js" */

const MOST_BURSTS = 256;
const MOST_LABELS = 256;
// A longer jump in a replay is a seek, across which nothing is interpolated.
const MOST_GLIDE_TICKS = 64;

export class Stage {
  camera = new Camera();
  scene = new Scene();
  /** @type {Terrain | null} */
  terrain = null;
  /** @type {Map<number, number>} The generation of each selected slot. */
  selection = new Map();
  /** @type {{slot: number, generation: number} | null} */
  inspected = null;
  /** While set, the camera follows that entity in place of the avatar. */
  tracking = false;
  /** @type {Box[]} What the pointer is dragging out. */
  marks = [];
  /** @type {string[]} By seat. */
  names = [];
  /** The viewer's team, or -1. */
  team = -1;

  #client;
  #spare = new Scene();
  #sceneTick = 0;
  #stale = true;
  #framed = false;
  #lastFrameMs = 0;
  /** @type {Burst[]} */
  #bursts = [];
  /** @type {Box | null} */
  #bounds = null;
  #singletons = new Singletons();
  #interest;
  #ground;
  #cellSize;

  /**
   * @param {PageClient} client
   * @param {Match} match
   * @param {HTMLCanvasElement} canvas
   */
  constructor(client, { schema }, canvas) {
    this.#client = client;
    this.#interest = new Interest(client);
    this.hints = new Hint(schema.hints);
    setTeamColours(this.hints.list("colours"));
    this.looks = new Looks(schema);
    this.painter = new Painter(canvas, this.camera);
    const [left, top, right, bottom] = this.hints.list("bounds").map(Number);
    if (right > left && bottom > top) this.#bounds = { left, top, right, bottom };

    const fields = fieldsIn(schema, Role.SINGLETON, Role.SETTINGS, Role.DATA);
    this.#cellSize = fields.find(({ hint }) => hint.role === "cell_size");
    this.#ground = fields.find(
      ({ hint, member }) =>
        hint.role === "terrain" && (member.shape === Shape.ARRAY || member.shape === Shape.SPAN),
    );
    if (this.#ground?.member.shape === Shape.ARRAY)
      this.#makeTerrain(this.#ground.hint, this.#ground.member.capacity);
  }

  /**
   * @param {Hint} hint
   * @param {number} cellCount
   * @param {number} [dataWidth]
   */
  #makeTerrain(hint, cellCount, dataWidth) {
    const wanted = hint.number("width", dataWidth || Math.sqrt(cellCount));
    const width = Math.ceil(Math.min(wanted, cellCount));
    const height = Math.floor(cellCount / width);
    this.terrain = new Terrain(width, height, hint);
    this.#framed = false;
  }

  /**
   * Undefined until the singleton or the data has come.
   * @param {Match["mirror"]} mirror
   * @param {Field} field
   */
  #read(mirror, field) {
    return field.type.role === Role.DATA
      ? valueOf(this.#client.data?.[field.type.name], field)
      : this.#singletons.read(mirror, field);
  }

  /** The mirror or the view has changed. The scene follows at the next frame. */
  invalidate() {
    this.#stale = true;
    this.#interest.noteUpdate();
  }

  recentre() {
    this.camera.free = this.#framed = false;
  }

  /** The index of the entity for the camera to follow, or -1. */
  get #followed() {
    const { inspected, scene } = this;
    if (this.tracking && inspected) return scene.find(inspected.slot, inspected.generation);
    return this.hints.has("follow") ? scene.avatar : -1;
  }

  /** Whether the camera is on the viewer's avatar, or on the tracked entity. */
  get following() {
    return !this.camera.free && this.#followed >= 0;
  }

  /** Whether the camera would be following, had the viewer not moved it. */
  get strayed() {
    return this.camera.free && this.#followed >= 0;
  }

  /**
   * @param {Point} place
   * @param {number} radius
   * @param {number} colour
   * @param {Point} [to] makes it a line
   */
  burst({ x, y }, radius, colour, to) {
    this.#bursts.push({ x, y, radius, colour, to, startMs: performance.now() });
    if (this.#bursts.length > MOST_BURSTS) this.#bursts.shift();
  }

  /** @param {number} team */
  teamName(team) {
    return this.hints.list("teams")[team] ?? `Team ${team}`;
  }

  /** The ids of the selected entities that are still in view. */
  selected() {
    const indexes = [...this.selection].map(([slot, generation]) =>
      this.scene.find(slot, generation),
    );
    return indexes.filter((index) => index >= 0).map((index) => this.scene.id(index));
  }

  /** @param {number} nowMs */
  draw(nowMs) {
    const { painter, camera, selection } = this;
    painter.begin();
    this.#client.advance?.();
    if ((this.#stale || this.#client.advance) && this.#client.match)
      this.#refresh(this.#client.match, nowMs);
    const scene = this.scene;
    scene.advance(nowMs);
    this.#client.drawnTick = scene.shownTick;
    if (!this.#framed) this.#frame();
    if (this.following) camera.follow(this.#focus(), nowMs - this.#lastFrameMs);
    this.#lastFrameMs = nowMs;
    this.#interest.follow(this);

    // With lines a unit apart, whole coordinates are the middles of cells.
    const grid = this.hints.number("grid", 0);
    if (this.terrain) painter.terrain(this.terrain, scene, this.team);
    else painter.field(this.#bounds, grid, grid === 1 ? 0.5 : 0);
    painter.entities(
      scene,
      (i) => selection.size > 0 && selection.get(scene.slot[i]) === scene.generation[i],
    );

    painter.labels(scene, [...scene.labels].slice(0, MOST_LABELS));
    if (this.hints.has("follow")) this.#ring(scene.avatar, css(scene.colour[scene.avatar], 0.35));
    if (this.inspected)
      this.#ring(scene.find(this.inspected.slot, this.inspected.generation), "#fde047");
    this.#bursts = this.#bursts.filter((burst) => nowMs - burst.startMs < BURST_MS);
    for (const burst of this.#bursts) painter.burst(burst, nowMs);
    for (const box of this.marks) painter.marquee(box);
  }

  /**
   * @param {number} index or -1
   * @param {string} style
   */
  #ring(index, style) {
    const pixels = 1.5 * this.scene.radius[index] * this.camera.scale + 3;
    if (index >= 0) this.painter.ring(this.scene.shown(index), pixels, style);
  }

  // Where a following camera belongs.
  #focus() {
    const place = this.scene.shown(this.#followed);
    return this.terrain && !this.tracking ? this.camera.confined(place, this.terrain.bounds) : place;
  }

  // Tried at each frame until there is something to look at.
  #frame() {
    const { camera, hints, scene } = this;
    const followsNobody = hints.has("follow") && this.#client.view < 0;
    const box = this.terrain?.bounds ?? this.#bounds ?? this.#interest.world ?? scene.extent();
    if (box) camera.fit(box);
    if (hints.has("view") && !(followsNobody && box)) camera.show(hints.number("view", 40));
    if (this.following) Object.assign(camera, this.#focus());
    this.#framed = this.terrain ? this.terrain.known : box !== null || hints.has("view");
  }

  /**
   * @param {Match} match
   * @param {number} nowMs
   */
  #refresh({ mirror }, nowMs) {
    const viewer = this.#client.view;
    const seats = mirror.seats();
    for (const { player, name } of seats) this.names[player] = name || `Player ${player}`;
    this.team = seats.find(({ player }) => player === viewer)?.team ?? -1;

    const [before, scene] = [this.scene, this.#spare];
    this.looks.fill({ scene, mirror, viewer, names: this.names });
    this.#interest.enlarge(scene);
    const ticks = mirror.tick - this.#sceneTick;
    scene.tick = mirror.tick;
    const glides = !this.#client.advance && ticks >= 0 && ticks <= MOST_GLIDE_TICKS;
    scene.takeOver(before, glides ? Math.max(ticks, 1) : 0, nowMs);
    [this.scene, this.#spare, this.#sceneTick, this.#stale] = [scene, before, mirror.tick, false];

    if (!this.#ground) return;
    const { type, member, hint } = this.#ground;
    const cells = this.#read(mirror, this.#ground);
    if (member.shape === Shape.SPAN && cells?.length && cells !== this.terrain?.source)
      this.#makeTerrain(hint, cells.length, this.#client.data?.[type.name].width);
    if (!this.terrain) return;
    if (cells) this.terrain.setGround(cells, member.names);
    if (this.#cellSize)
      this.terrain.cellSize = this.#read(mirror, this.#cellSize) / this.#cellSize.per || 1;
    this.terrain.setFog(scene, this.team);
  }
}
