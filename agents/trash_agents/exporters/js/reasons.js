// What the cards say of a move: trash_agents/reasons.py without action values, and with its sentences.

const fill = (template, fields) => template.replace(/\{(\w+)\}/g, (_, name) => fields[name]);

function reasonFor({ layouts, mover }, seen, legal, action) {
  const mine = layouts[mover];
  const isLast = (layout) => layout.length <= LAST_LAYOUT;
  if (legal.length > 1 && RULES.shrink && layouts.some((layout) => hasFinished(layout) && isLast(layout))) {
    return SENTENCES.decided;
  }
  const finishingWins = RULES.players > 1 && (RULES.shrink ? isLast(mine) : !CAN_TIE);
  if (action === TAKE && seen[AT_SEATS + OPEN] === 1 && finishingWins) {
    return fill(SENTENCES.wins, { card: CARD_WORDS[seen[AT_TOP] - 1] });
  }
  return action < FIRST_SLOT ? aboutPiles(mine, seen, legal, action) : aboutSlots(seen, legal, action);
}

function aboutPiles(mine, seen, legal, action) {
  const top = seen[AT_TOP] - 1;
  const say = (key, fields) => fill(SENTENCES[key], { card: CARD_WORDS[top], ...fields });
  if (!legal.includes(TAKE)) return say(top < 0 ? "no_discard" : "unusable");
  if (action !== TAKE) {
    const pool = drawable(seen);
    return say("leave", { useful: sum(pool.filter((_, rank) => canUse(mine, rank))), pool: sum(pool) });
  }
  if (top < JACK && seen[AT_SEATS + top] >= HOLDS_WILD) return say("take_swap");
  if (seen[AT_SEATS + OPEN] === 1) return say("take_last");
  return say(top < JACK ? "take_number" : "take_wild");
}

/** The cards that a draw is equally likely to give, counted by rank. */
function drawable(seen) {
  const [unseen, pile, restock] = [AT_UNSEEN, AT_PILE, AT_RESTOCK].map((at) => seen.slice(at, at + N_RANKS));
  if (seen[AT_STOCK_TENS] || seen[AT_STOCK_UNITS]) return sum(restock) ? restock : unseen;
  pile[seen[AT_TOP] - 1] -= Number(RULES.keep_top);
  return pile;
}

function aboutSlots(seen, legal, action) {
  const rank = action - FIRST_SLOT;
  const hidden = legal.map((each) => seen[AT_UNSEEN + each - FIRST_SLOT]);
  const unseen = seen[AT_UNSEEN + rank];
  const say = (key) => fill(SENTENCES[key], { card: CARD_WORDS[rank], unseen });
  if (legal.length === 1) return say("only_slot");
  if (seen[AT_PHASE] === FLIP) return say("flip");
  if (!RULES.locked_wilds) return say(seen[AT_SEATS + rank] === EMPTY ? "empty_slot" : "moves_on");
  return say(unseen === Math.min(...hidden) && unseen < Math.max(...hidden) ? "scarce" : "stays");
}
