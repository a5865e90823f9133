// From a position to the observation and mask of the player to move, as in trash_env/position.py.

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const countOf = (cards, card) => cards.filter((each) => each === card).length;
const byRank = (cards) => RANKS.map((_, rank) => countOf(cards, rank));
const rotated = (seats, by) => [...seats.slice(by), ...seats.slice(0, by)];
const isOpen = (slot) => slot === FACE_DOWN_SLOT || slot === EMPTY_SLOT;
const hasFinished = (layout) => !layout.some(isOpen);
const mustFlip = (table, layout) => table.opening === "flip" && layout.every((slot) => slot === FACE_DOWN_SLOT);
const takesWild = (table, layout, rank) => table.wildRanks.includes(rank) && !(table.ace_finish && layout.length === 1);

function canUse(table, layout, rank) {
  if (hasFinished(layout)) return false;
  return rank >= JACK ? takesWild(table, layout, rank) : isOpen(layout[rank]) || (layout[rank] >= JACK && !table.locked_wilds);
}

function checkLayouts({ table, layouts }) {
  layouts.forEach((layout, seat) => {
    const key = `layouts.${seat}`;
    if (layout.length > table.layout) refuse(key, `the rules allow ${table.layout} slots, not ${layout.length}.`);
    if (countOf(layout, EMPTY_SLOT) > (table.opening === "flip" ? 1 : 0)) {
      refuse(key, 'only the flip of opening="flip" empties a slot, and only one.');
    }
    const misfit = layout.findIndex((card, slot) => !isOpen(card) && card !== slot && !takesWild(table, layout, card));
    if (misfit >= 0) refuse(key, `under these rules slot ${misfit + 1} cannot hold ${RANKS[layout[misfit]]}.`);
  });
}

/** Refuse a position in which the player to move has nothing to decide. */
function checkTurn({ table, layouts, mover, first, hand }) {
  const winner = layouts.findIndex(hasFinished);
  if (hasFinished(layouts[mover])) refuse("to_move", `seat ${mover} has finished, so it has no move.`);
  if (winner >= 0 && !table.last_turn) refuse("the round is over", `seat ${winner} has finished, and there is no last turn.`);
  if (hand !== null && !takesWild(table, layouts[mover], hand)) {
    const forced = canUse(table, layouts[mover], hand) ? `goes to slot ${hand + 1}` : "must be discarded";
    refuse("hand", `there is nothing to decide, because ${RANKS[hand]} ${forced}.`);
  }
  // From the first player on: those who have opened, then the mover if it has not, then the rest.
  const due = rotated(layouts, first).map((layout) => mustFlip(table, layout));
  const opened = ((mover - first + table.players) % table.players) + (hand === null ? 0 : 1);
  if (due.includes(true) && due.some((isDue, places) => isDue !== places >= opened)) {
    const cause = "the layouts that are still all face down are not those whose opening flip is still to come.";
    refuse("layouts", `with first=${first} and to_move=${mover}, ${cause}`);
  }
}

/** The copies of each rank that the position does not list, and the size of the stock. */
function hiddenCards({ table, layouts, hand, pile, restock }) {
  const slots = layouts.flat();
  const unseen = byRank([...slots, hand, ...pile, ...restock]).map((listed, rank) => {
    if (listed > table.copies[rank]) refuse("the position", `it lists ${listed} of ${RANKS[rank]}, but this table has ${table.copies[rank]}.`);
    return table.copies[rank] - listed;
  });
  const [left, faceDown] = [sum(unseen) - countOf(pile, null), countOf(slots, FACE_DOWN_SLOT)];
  if (left < faceDown || (restock.length && left > faceDown)) {
    const rule = left > faceDown ? "After a reshuffle every other card must be listed." : "Too many are listed.";
    refuse("the position", `it leaves ${Math.max(left, 0)} cards unlisted for ${faceDown} face-down slots. ${rule}`);
  }
  return [unseen, restock.length || left - faceDown];
}

/** Likely ranks for the unknown discards, which are taken out of `unseen`. */
function estimatePile({ table, layouts, pile }, unseen) {
  const weights = unseen.map((copies, rank) => {
    const unwanted = layouts.map((layout) => (canUse(table, layout, rank) ? 0 : rank < layout.length ? 1 : 2));
    const byNeighbours = sum(rotated(unwanted, 1).map((next, seat) => Math.min(next, unwanted[seat])));
    return copies * (1 + BURIED_WEIGHT * byNeighbours);
  });
  const guesses = [];
  for (let left = countOf(pile, null); left > 0; left--) {
    const claims = weights.map((weight, rank) => (unseen[rank] ? weight / (2 * countOf(guesses, rank) + 1) : -1));
    const rank = claims.indexOf(Math.max(...claims));
    guesses.push(rank);
    unseen[rank] -= 1;
  }
  return guesses;
}

function slotCode(slot) {
  if (slot === undefined) return ABSENT;
  if (isOpen(slot)) return slot === EMPTY_SLOT ? EMPTY : FACE_DOWN;
  return slot < JACK ? FILLED : HOLDS_WILD + slot - JACK;
}

function observationOf(position) {
  checkLayouts(position);
  const [unseen, stock] = hiddenCards(position);
  checkTurn(position);
  const { table, layouts, mover, first, hand, pile, restock } = position;
  const guesses = pile.includes(null) ? estimatePile(position, unseen) : [];
  const seats = rotated(layouts, mover);
  const top = pile[pile.length - 1] ?? -1;
  const phase = hand !== null ? WILD : mustFlip(table, seats[0]) ? FLIP : TURN;

  const observation = Array(AT_SEATS + table.players * SEAT_WIDTH).fill(0);
  observation[AT_PHASE] = phase;
  observation[AT_FIRST] = (first - mover + table.players) % table.players;
  observation[AT_WINNER] = 1 + seats.findIndex(hasFinished);
  observation[AT_HAND] = 1 + (hand ?? -1);
  observation[AT_TOP] = 1 + top;
  observation[AT_STOCK_TENS] = Math.floor(stock / 10);
  observation[AT_STOCK_UNITS] = stock % 10;
  observation.splice(AT_UNSEEN, N_RANKS, ...unseen);
  observation.splice(AT_PILE, N_RANKS, ...byRank([...pile, ...guesses]));
  observation.splice(AT_RESTOCK, N_RANKS, ...byRank(restock));
  seats.forEach((layout, seat) => {
    const at = AT_SEATS + seat * SEAT_WIDTH;
    for (let slot = 0; slot < MAX_SLOTS; slot++) observation[at + slot] = slotCode(layout[slot]);
    observation[at + SIZE] = layout.length;
    observation[at + OPEN] = layout.filter(isOpen).length;
    observation[at + FLIP_DUE] = Number(mustFlip(table, layout));
    observation[at + STANDING] = hasFinished(layout) ? FINISHED : PLAYING;
  });

  const mask = Array(N_ACTIONS).fill(0);
  mask[DRAW] = Number(phase === TURN);
  mask[TAKE] = Number(phase === TURN && top >= 0 && canUse(table, seats[0], top));
  seats[0].forEach((slot, at) => (mask[FIRST_SLOT + at] = Number(phase !== TURN && isOpen(slot))));
  return { observation, action_mask: mask };
}
