// What the module offers.

/** The rules that this file plays. */
export const rules = Object.freeze({ ...RULES, wilds: Object.freeze([...RULES.wilds]) });

/** The names that `advise` takes as a level, weakest first. */
export const levels = Object.freeze([...LEVELS].sort((a, b) => b[1] - a[1]).map(([name]) => name));

// Logits that differ by less are level, and the lowest such action is played.
const ROUNDING_ERROR = 1e-9;
let network;

/** The observation and mask of the player to move, as an ONNX export takes them. */
export function observe(position) {
  return observationOf(readPosition(position));
}

/** The move in a position, its reason, and the winning chance of the player to move. */
export function advise(position, options) {
  const { level, random = Math.random } = named(options ?? {}, ["level", "random"], "the options");
  const chosen = LEVELS.find(([name]) => isText(level) && canonical(name) === canonical(level));
  const overlooks = level === undefined ? 0 : chosen?.[1];
  if (overlooks === undefined) refuse("level", `unknown level ${shown(level)}. Choose from: ${levels.join(", ")}.`);
  if (typeof random !== "function") refuse("random", `expected a function such as Math.random, not ${shown(random)}.`);

  const read = readPosition(position);
  const { observation, action_mask } = observationOf(read);
  network ??= prepare(GRAPH);
  const { logits, winning_chance, turns_left } = network(observation);
  const legal = [...action_mask.keys()].filter((action) => action_mask[action]);
  const best = Math.max(...legal.map((action) => logits[action]));
  let action = legal.find((each) => logits[each] >= best - ROUNDING_ERROR) ?? legal[0];
  // Read before `random` is called, which is another's code and may ask for advice itself.
  const values = {
    winning_chance: winning_chance ? Math.min(Math.max(winning_chance[0], 0), 1) : null,
    turns_left: turns_left ? turns_left[0] : null,
  };
  if (action === TAKE && overlooks > 0 && drawChance(random) < overlooks) action = DRAW;

  const kind = action === DRAW ? "draw" : action === TAKE ? "take" : read.hand === null ? "flip" : "wild";
  const why = reasonFor(read, observation, legal, action);
  const approximate = read.pile.includes(null);
  return {
    action,
    move: fill(MOVES[kind], { slot: action - FIRST_SLOT + 1 }),
    reason: approximate ? `${why} ${APPROXIMATE}` : why,
    ...values,
    approximate,
    judged_by: JUDGED_BY,
  };
}

function drawChance(random) {
  const drawn = random();
  if (typeof drawn === "number" && drawn >= 0 && drawn <= 1) return drawn;
  refuse("random", `it must return a number from 0 up to 1, not ${shown(drawn)}.`);
}
