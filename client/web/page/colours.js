// Colours are numbers, 0xRRGGBB.

export const PLAIN = 0xcbd5e1;

let teams = [
  0x38bdf8, 0xf87171, 0xa3e635, 0xfacc15, 0xe879f9, 0x2dd4bf, 0xfb923c, 0x818cf8, 0xf9a8d4,
  0xfef3c7, 0x34d399, 0xa78bfa,
];

/** @param {string[]} colours a game's own, in place of the usual ones unless there are none */
export function setTeamColours(colours) {
  if (colours.length) teams = colours.map(parseColour);
}

/** @param {number} team */
export function teamColour(team) {
  return teams[Math.abs(team) % teams.length];
}

/** @param {string} text */
export function parseColour(text) {
  return /^#[0-9a-f]{6}$/i.test(text) ? parseInt(text.slice(1), 16) : PLAIN;
}

/**
 * @param {number} colour
 * @param {number} [alpha]
 */
export function css(colour, alpha = 1) {
  return `rgb(${(colour >> 16) & 255} ${(colour >> 8) & 255} ${colour & 255} / ${alpha})`;
}
