// What the file offers. advise.d.ts describes it.

const rules = Object.freeze({ ...OWN_RULES, wilds: Object.freeze([...OWN_RULES.wilds]) });
const levels = Object.freeze([...LEVELS].sort((a, b) => b[1] - a[1]).map(([name]) => name));

// Logits that differ by less are level, and the lowest such action is played.
const ROUNDING_ERROR = 1e-9;

function observe(position) {
  return observationOf(readPosition(position));
}

function advise(position, options) {
  const { level, overlooks, random = Math.random, legal } = named(options ?? {}, ["level", "overlooks", "random", "legal"], "the options");
  const habit = chanceOfOverlooking(level, overlooks);
  if (typeof random !== "function") refuse("random", `expected a function such as Math.random, not ${shown(random)}.`);

  const read = readPosition(position);
  const { table, layouts, mover } = read;
  const { observation, action_mask } = observationOf(read);
  const allowed = legal === undefined ? [...action_mask.keys()].filter((each) => action_mask[each]) : readLegal(legal);
  const known = allowed.filter((each) => action_mask[each]);
  const vector = ruleVector(table);
  const outputs = networkFor(table.players)(observation, vector);
  const [logits, outcomes] = [outputs.logits.slice(), outputs.outcomes?.slice()];
  const match = outcomes && matchUnder(table, vector);
  const sizes = rotated(layouts, mover).map((layout) => layout.length);
  const valuesAfter = (round) => match.of(sizes, observation[AT_FIRST], round);

  const lead = (a, b) => (Math.abs(logits[b] - logits[a]) > ROUNDING_ERROR ? logits[b] - logits[a] : a - b);
  const ranking = [...known].sort(lead);
  const eitherPile = known.includes(DRAW) && known.includes(TAKE);
  if (eitherPile && ranking[0] === DRAW && habit === null && FINE_GAP && !gainShows(logits, table.players, valuesAfter)) {
    ranking.reverse();
  }
  const mayOverlook = eitherPile && ranking[0] === TAKE && observation[AT_SEATS + OPEN] > 1;
  const overlooked = mayOverlook && habit > 0 && drawChance(random) < habit;
  ranking.push(...allowed.filter((each) => !action_mask[each]));
  const action = overlooked ? DRAW : ranking[0];

  const values = match ? valuesAfter(outcomes) : null;
  const chances = values && table.players > 1 ? rotated(values, table.players - mover) : null;
  const kind = action === DRAW ? "draw" : action === TAKE ? "take" : read.hand === null ? "flip" : "wild";
  const approximate = read.pile.includes(null);
  const notes = [known.length < allowed.length && NOT_JUDGED, approximate && APPROXIMATE].filter(Boolean);
  return {
    action,
    move: fill(MOVES[kind], { slot: action - FIRST_SLOT + 1 }),
    reason: [reasonFor(read, observation, known, action, overlooked), ...notes].join(" "),
    ranking,
    winning_chance: chances && chances[mover],
    winning_chances: chances,
    turns_left: values && table.players === 1 ? -values[0] : null,
    approximate,
    judged_by: !match ? NO_VALUES : `the values of a network${match.exact ? "" : ", with a fit for the later rounds"}`,
  };
}

/** Null stands for a hint. */
function chanceOfOverlooking(level, overlooks) {
  if (overlooks !== undefined) {
    if (level !== undefined) refuse("the options", "give either a level or overlooks, not both.");
    if (typeof overlooks === "number" && overlooks >= 0 && overlooks <= 1) return overlooks;
    refuse("overlooks", `expected a number from 0 to 1, not ${shown(overlooks)}.`);
  }
  if (level === undefined) return null;
  const chosen = LEVELS.find(([name]) => isText(level) && canonical(name) === canonical(level));
  return chosen ? chosen[1] : refuse("level", `unknown level ${shown(level)}. Choose from: ${levels.join(", ")}.`);
}

/** Whether leaving the discard gains enough to show. The logits were fitted to regrets, in shares of the round. */
function gainShows(logits, players, valuesAfter) {
  const regret = FINE_GAP * Math.sinh(logits[DRAW] - logits[TAKE]);
  if (players === 1) return regret * ROUND_TURNS >= LEAST_TURNS;
  const round = (firsts) => valuesAfter(Array.from({ length: 2 * players }, (_, at) => (at % 2 ? 0 : firsts(at))))[0];
  const stake = round((at) => Number(at === 0)) - round((at) => (at > 0) / (players - 1));
  return (regret * stake * (players - 1)) / players >= LEAST_CHANCE;
}

function drawChance(random) {
  const drawn = random();
  if (typeof drawn === "number" && drawn >= 0 && drawn <= 1) return drawn;
  refuse("random", `it must return a number from 0 up to 1, not ${shown(drawn)}.`);
}
