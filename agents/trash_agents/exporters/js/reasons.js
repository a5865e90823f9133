// What the cards say of a move: `reason` of trash_agents/advice.py without action values, and with its sentences.

const fill = (template, fields) => template.replace(/\{(\w+)\}/g, (_, name) => fields[name]);

/** `legal` are the actions that both these rules and the caller's game allow. */
function reasonFor({ table, layouts, mover }, seen, legal, action, overlooked) {
  const mine = layouts[mover];
  const isLast = (layout) => layout.length <= table.lastLayout;
  if (!legal.includes(action)) return SENTENCES.no_other;
  if (legal.length > 1 && table.shrink && layouts.some((layout) => hasFinished(layout) && isLast(layout))) {
    return SENTENCES.decided;
  }
  const card = CARD_WORDS[seen[AT_TOP] - 1];
  const finishingWins = table.players > 1 && (table.shrink ? isLast(mine) : !table.canTie);
  if (action === TAKE && seen[AT_SEATS + OPEN] === 1 && finishingWins) return fill(SENTENCES.wins, { card });
  if (overlooked) return fill(SENTENCES.overlooks, { card });
  return action < FIRST_SLOT ? aboutPiles(table, mine, seen, legal, action) : aboutSlots(table, seen, legal, action);
}

function aboutPiles(table, mine, seen, legal, action) {
  const top = seen[AT_TOP] - 1;
  const say = (key, fields) => fill(SENTENCES[key], { card: CARD_WORDS[top], ...fields });
  if (!legal.includes(TAKE)) return say(top < 0 ? "no_discard" : "unusable");
  if (action !== TAKE) {
    if (10 * seen[AT_STOCK_TENS] + seen[AT_STOCK_UNITS] <= FEW_CARDS) return say("leave_for_reshuffle");
    const restock = seen.slice(AT_RESTOCK, AT_SEATS);
    const pool = sum(restock) ? restock : seen.slice(AT_UNSEEN, AT_PILE);
    const wilds = sum(pool.filter((_, rank) => takesWild(table, mine, rank)));
    return say(wilds && top < JACK ? "leave_for_wild" : "leave", { wilds, pool: sum(pool) });
  }
  if (top < JACK && seen[AT_SEATS + top] >= HOLDS_WILD) return say("take_swap");
  if (seen[AT_SEATS + OPEN] === 1) return say("take_last");
  return say(top < JACK ? "take_number" : "take_wild");
}

function aboutSlots(table, seen, legal, action) {
  const rank = action - FIRST_SLOT;
  const hidden = legal.map((each) => seen[AT_UNSEEN + each - FIRST_SLOT]);
  const unseen = seen[AT_UNSEEN + rank];
  const say = (key) => fill(SENTENCES[key], { card: CARD_WORDS[rank], unseen });
  if (legal.length === 1) return say(seen[AT_SEATS + OPEN] === 1 ? "only_slot" : "no_other");
  if (seen[AT_PHASE] === FLIP) return say("flip");
  if (!table.locked_wilds) return say(seen[AT_SEATS + rank] === EMPTY ? "empty_slot" : "moves_on");
  return say(unseen === Math.min(...hidden) && unseen < Math.max(...hidden) ? "scarce" : "stays");
}
