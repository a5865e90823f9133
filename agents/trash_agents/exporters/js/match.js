// From the outcomes of a round to each seat's chance of the match, as in trash_agents/network/values.py.
//
// Python works out every deal beforehand. A page cannot wait for that, so past these counts of deals the network is
// replaced by a fit to it, and then later rounds are judged as if the order of the seats did not matter.
const [MOST_EVALUATED, MOST_ORDERED] = [1000, 10000];
const [FITTED_DEALS, SWEEPS, ORDERS_TRIED] = [200, 12, 2];
const NEGLIGIBLE = 1e-5;
const KEPT_RULES = 8;

/** The same numbers in every run: from 0 up to `count`. */
function seededChoice() {
  let state = 1;
  return (count) => (state = (state * 48271) % 2147483647) % count;
}

/** From sizes in the order of play to the round's outcomes: for each seat, to finish first and to finish later. */
function outcomesAtDeal(table, vector) {
  return (sizes) => {
    const layouts = sizes.map((size) => Array(size).fill(FACE_DOWN_SLOT));
    const { observation } = observationOf({ table, layouts, mover: 0, first: 0, hand: null, pile: [], restock: [] });
    if (table.starter && KNOWS_STARTER) observation[AT_PHASE] = STARTER;
    return networkFor(table.players)(observation, vector, "outcomes").outcomes.slice();
  };
}

/** Each outcome's logarithm as a sum of terms: for each seat's size, the smaller of two neighbours', and the mean. */
function fitted(atDeal, { players, layout, lastLayout }) {
  const [choice, width, terms] = [seededChoice(), 2 * players, 2 * players + 1];
  const weights = new Float64Array(terms * (layout + 1) * width);
  const placeOf = (sizes, term) => {
    const [own, next] = [sizes[term % players], sizes[(term + 1) % players]];
    const size = term < players ? own : term < width ? Math.min(own, next) : Math.round(sum(sizes) / players);
    return (term * (layout + 1) + size) * width;
  };
  const deals = Array.from({ length: FITTED_DEALS }, () => {
    const sizes = Array.from({ length: players }, () => lastLayout + choice(layout - lastLayout + 1));
    return { sizes, errors: atDeal(sizes).map((chance) => Math.log(chance + 1e-12)) };
  });
  // Backfitting: each term in turn takes the mean of the errors that are left.
  for (let step = 0; step < SWEEPS * terms; step++) {
    const groups = new Map();
    for (const { sizes, errors } of deals) {
      const place = placeOf(sizes, step % terms);
      groups.set(place, groups.get(place) ?? []).get(place).push(errors);
    }
    for (const [place, group] of groups) {
      for (let at = 0; at < width; at++) {
        const mean = group.reduce((total, errors) => total + errors[at], 0) / group.length;
        weights[place + at] += mean;
        for (const errors of group) errors[at] -= mean;
      }
    }
  }
  return (sizes) => {
    const logarithms = Array(width).fill(0);
    for (let term = 0; term < terms; term++) {
      for (let at = 0, place = placeOf(sizes, term); at < width; at++) logarithms[at] += weights[place + at];
    }
    return logarithms.map(Math.exp);
  };
}

/** The mean over a few orders of the seats. */
function inAnyOrder(atDeal) {
  const choice = seededChoice();
  return (sizes) => {
    const mean = Array(2 * sizes.length).fill(0);
    for (let tried = 0; tried < ORDERS_TRIED; tried++) {
      const seats = [];
      sizes.forEach((_, seat) => seats.splice(choice(seat + 1), 0, seat));
      atDeal(seats.map((seat) => sizes[seat])).forEach((chance, at) => (mean[2 * seats[at >> 1] + (at & 1)] += chance / ORDERS_TRIED));
    }
    return mean;
  };
}

/** Each seat's value, from the sizes, who started the round, and its outcomes. A lone player's is minus the turns. */
function matchValues(table, vector) {
  const { players, layout, lastLayout, shrink, canTie } = table;
  const network = outcomesAtDeal(table, vector);
  if (players === 1) {
    const later = remembered((size) => (shrink && size > lastLayout ? network([size - 1])[0] + later(size - 1) : 0));
    return { exact: true, of: ([size], _, outcomes) => [ROUND_TURNS * (outcomes[0] + later(size))] };
  }
  const count = shrink ? (layout - lastLayout + 1) ** players : 0;
  const [fit, isOrdered] = [count > MOST_EVALUATED ? fitted(network, table) : network, count <= MOST_ORDERED];
  const atDeal = isOrdered ? fit : inAnyOrder(fit);
  // A deal's key sums a weight for each seat, and its values are by the seat's turn, or else by its size.
  const powers = (base, length) => Array.from({ length }, (_, power) => base ** power);
  const [byTurn, bySize] = [powers(MAX_SLOTS + 1, players), powers(players + 1, MAX_SLOTS + 1)];
  const known = new Map();

  function afterRound(sizes, finishers, starter, chance, totals) {
    let key = 0;
    for (let turn = 0, seat = starter; turn < players; turn++, seat = (seat + 1) % players) {
      const size = sizes[seat] - ((finishers >> seat) & 1);
      key += isOrdered ? size * byTurn[turn] : bySize[size];
    }
    let values = known.get(key);
    if (!values) {
      const next = rotated(sizes.map((size, seat) => size - ((finishers >> seat) & 1)), starter);
      const found = of(next, 0, atDeal(next));
      const meanOf = (size) => found.reduce((total, each, turn) => total + each * (next[turn] === size), 0) / countOf(next, size);
      known.set(key, (values = isOrdered ? found : bySize.map((_, size) => meanOf(size))));
    }
    for (let turn = 0, seat = starter; turn < players; turn++, seat = (seat + 1) % players) {
      totals[seat] += chance * values[isOrdered ? turn : sizes[seat] - ((finishers >> seat) & 1)];
    }
  }

  /** Later finishers count as independent, and as coming in seat order. */
  function of(sizes, first, outcomes) {
    const totals = Array(players).fill(0);
    const unordered = new Float64Array(isOrdered ? 0 : 1 << players);
    const end = (winner, step, finishers, champion, chance) => {
      if (chance < NEGLIGIBLE) return;
      if (step < (canTie ? players : 1)) {
        const seat = (winner + step) % players;
        const also = Math.min(outcomes[2 * seat + 1] / Math.max(1 - outcomes[2 * seat], NEGLIGIBLE), 1);
        end(winner, step + 1, finishers, champion, chance * (1 - also));
        end(winner, step + 1, finishers | (1 << seat), champion < 0 && sizes[seat] <= lastLayout ? seat : champion, chance * also);
      } else if (!shrink) {
        const shares = sizes.map((_, seat) => (finishers >> seat) & 1);
        shares.forEach((share, seat) => (totals[seat] += (chance * share) / sum(shares)));
      } else if (champion >= 0) totals[champion] += chance;
      else if (!isOrdered) unordered[finishers] += chance;
      else {
        const starter = table.next_first === "winner" ? winner : ((table.next_first === "loser" ? winner : first) + 1) % players;
        afterRound(sizes, finishers, starter, chance, totals);
      }
    };
    sizes.forEach((size, winner) => end(winner, 1, 1 << winner, size <= lastLayout ? winner : -1, outcomes[2 * winner]));
    unordered.forEach((chance, finishers) => chance && afterRound(sizes, finishers, 0, chance, totals));
    const total = sum(totals);
    return totals.map((each) => each / total);
  }

  return { exact: count <= MOST_EVALUATED, of };
}

const matches = new Map();

/** `matchValues`, kept for the last few sets of rules. */
function matchUnder(table, vector) {
  const key = String(vector);
  if (!matches.has(key) && matches.size === KEPT_RULES) matches.delete(matches.keys().next().value);
  if (!matches.has(key)) matches.set(key, matchValues(table, vector));
  return matches.get(key);
}
