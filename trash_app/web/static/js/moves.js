// Reading the server's state. What is legal comes from the server alone.

export const DRAW = 0;
export const TAKE = 1;
export const DISCARD = 12;
export const slotMove = (slot) => slot + 1;
export const slotOf = (move) => (move > TAKE && move < DISCARD ? move - 1 : null);

export const isReplay = (state) => state.replay_length !== null;
export const isShortMatch = (state) => state.rules.shrink && state.last_layout > 1;
export const isPerson = (state, seat) => state.seats[seat].player === "person";
export const people = (state) => [...state.seats.keys()].filter((seat) => isPerson(state, seat));
export const betweenRounds = (state) => ["round_over", "over"].includes(state.view.phase);
export const isDeciding = (state) => ["turn", "flip", "wild"].includes(state.view.phase);

export const personToMove = (state) =>
  isPerson(state, state.view.seat) && !betweenRounds(state) && state.view.phase !== "reveal";

/** The seats that have finished a layout which ends the game. */
export const finalists = ({ view, last_layout: last }) =>
  [...view.layouts.keys()].filter((seat) => view.layouts[seat].finished && view.layouts[seat].slots.length <= last);

/** Whether no card can change who wins. Only a game of one round can be tied. */
export const isDecided = (state) =>
  state.view.phase === "over" || (finalists(state).length > 0 && (state.rules.shrink || !state.can_tie || betweenRounds(state)));

/** The slot of a number; NaN for any other card. */
export const ownSlot = ({ rank }) => (rank === "A" ? 1 : Number(rank));

export const isWild = (card, rules) => card.rank === "JOKER" || rules.wilds.includes(card.rank);
