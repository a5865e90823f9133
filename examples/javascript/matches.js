// Plays a level of an exported file against trash-env's `counter` bot, in the game of game.js.
//
//   node matches.js hard.mjs easy 2000

import { pathToFileURL } from "node:url";
import { FIRST_SLOT, Game, slotOf } from "./game.js";

const [file = "hard.mjs", level = "hard", wanted = 2000, seed = 1] = process.argv.slice(2);
const { advise } = await import(pathToFileURL(file));

/** Takes every usable discard. A jack goes where fewest copies are unseen, then where the rival needs none. */
function counter(game, legal) {
  if (!game.hand) return legal.at(-1);
  const { layouts, discards, reshuffled_stock } = game.position();
  const seen = [...layouts.flat(), ...discards, ...reshuffled_stock].map(slotOf);
  const contested = (slot) => /^[?J]/.test(layouts[1 - game.seat][slot]);
  const cost = (slot) => contested(slot) - 2 * seen.filter((each) => each === slot).length;
  return legal.reduce((best, each) => (cost(each - FIRST_SLOT) < cost(best - FIRST_SLOT) ? each : best));
}

/** Seeded, so that a run can be repeated: a counter, scrambled by multiplying and shifting. */
let state = Number(seed);
function random() {
  let bits = (state = (state + 0x9e3779b9) | 0);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

const matches = Number(wanted);
let wins = 0;
for (let match = 0; match < matches; match++) {
  const game = new Game(match % 2, random);
  while (game.winner === null) {
    const legal = game.legalActions();
    if (legal.length === 0) game.nextRound();
    else if (legal.length === 1) game.play(legal[0]);
    else game.play(game.seat === 0 ? counter(game, legal) : advise(game.position(), { level, random, legal }).action);
  }
  wins += game.winner === 0;
}
const share = wins / matches;
const margin = 1.96 * Math.sqrt((share * (1 - share)) / matches);
console.log(`counter wins ${(100 * share).toFixed(2)}% ± ${(100 * margin).toFixed(2)} of ${matches} matches against ${level}.`);
