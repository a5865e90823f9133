// What the page says about the table, in words for a child.

import { finalists, isDecided, isWild, ownSlot, people, personToMove, slotOf, TAKE } from "./moves.js";

const RANK_WORDS = { A: "ace", J: "jack", Q: "queen", K: "king", JOKER: "joker" };
const LIST = new Intl.ListFormat("en-GB");

export const rankWord = (rank) => RANK_WORDS[rank] ?? rank;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const aCard = ({ rank }) => `${["A", "8"].includes(rank) ? "an" : "a"} ${rankWord(rank)}`;

/** "School rules", or "School with house rules". */
export const rulesTitle = (preset, changed) => `${capital(preset)} ${changed ? "with house rules" : "rules"}`;

const isYou = (name) => name.toLowerCase() === "you";
/** At the start of a sentence: "You and Ann", "Ann and you". */
export const together = (names) => LIST.format(names.map((name, index) => (index && isYou(name) ? "you" : name)));
const whose = (name) => (isYou(name) ? "Your" : `${name}’s`);
const namesOf = (state, seats) => seats.map((seat) => state.seats[seat].name);
/** "You win", "Robo wins", "You and Robo win". */
const they = (names, verb) => `${together(names)} ${verb}${names.length > 1 || isYou(names[0]) ? "" : "s"}`;
const press = () => (matchMedia("(pointer: coarse)").matches ? "Tap" : "Click");

/** A headline and a sentence. `itself` says that the next move plays itself. */
export function prompt(state, itself) {
  const { phase } = state.view;
  if (phase === "over") return [matchResult(state), state.ending];
  if (phase === "round_over") return roundResult(state);
  if (phase === "reveal") return revealing(state);
  return personToMove(state) ? personPrompt(state, itself) : watching(state);
}

export function matchResult(state) {
  const { winners, turns, truncated } = state.view;
  if (truncated) return "Nobody won";
  if (state.seats.length === 1) return `Done in ${counted(turns, "turn")}!`;
  if (winners.length > 1) return `${together(namesOf(state, winners))} tie!`;
  return `${they(namesOf(state, winners), "win")} the ${state.rules.shrink ? "match" : "game"}!`;
}

export const hardHistory = ({ hard_players: [first, ...later] }) =>
  `In this match Hard was played by ${first}, and then by ${later.join(", then by ")}.`;

function roundResult(state) {
  const { layouts, round, round_winner: winner } = state.view;
  const others = [...layouts.keys()].filter((seat) => layouts[seat].finished && seat !== winner);
  const first = namesOf(state, [winner]);
  if (!state.rules.shrink) {
    return [`${together([...first, ...namesOf(state, others)])} finished!`, others.length ? "That is a tie." : "Every slot is filled."];
  }
  const title = layouts.length > 1 ? `${they(first, "win")} round ${round}!` : `Round ${round} is done!`;
  if (finalists(state).length) return [title, "That was the last round."];
  if (others.length) return [title, `${together(namesOf(state, others))} finished too, and it counts for each.`];
  return [title, `${they(first, "need")} only ${counted(layouts[winner].slots.length - 1, "card")} next round.`];
}

function revealing({ view, seats, rules }) {
  const wild = (rules.wilds.length || rules.jokers) && !(rules.ace_finish && view.layouts[view.seat].slots.length === 1);
  const fits = rules.reveal === "in_place" ? `is ${wild ? "wild or " : ""}in its own slot` : "fills a gap";
  const failed = view.layouts[view.seat].failed_reveal;
  return [
    `${whose(seats[view.seat].name)} hidden cards turn over`,
    failed ? "That is no finish this time." : `If every one ${fits}, that is a finish too!`,
  ];
}

function turnTitle({ view, seats }) {
  return `${whose(seats[view.seat].name)} ${view.round_winner === null ? "turn" : "last turn"}`;
}

/** What a player who takes a last turn should know. */
function whoFinished(state) {
  if (isDecided(state)) return "The match is already decided.";
  return `${state.seats[state.view.round_winner].name} finished.`;
}

function watching(state) {
  const { phase, hand, round_winner: winner, seat, layouts } = state.view;
  if (layouts[seat].finished) return [`${state.seats[seat].name} finished!`, "Every slot is filled."];
  const doing = {
    turn: () => (winner === null ? "Choosing a pile…" : `${whoFinished(state)} One try to finish too!`),
    flip: () => "Picking up a card to start…",
    wild: () => `A wild ${rankWord(hand.rank)} can go in any open slot.`,
    place: () => `${capital(aCard(hand))} fits.`,
    discard: () => `${capital(aCard(hand))} is no use.`,
    redraw: () => "That slot was empty, so another card is drawn.",
  };
  return [turnTitle(state), doing[phase]()];
}

function personPrompt(state, itself) {
  const { phase, hand, discards, layouts, seat, round_winner: winner } = state.view;
  const slot = slotOf(state.legal[0]);
  const lead = winner === null || winner === seat ? "" : `${whoFinished(state)} `;
  switch (phase) {
    case "turn":
      return [`${turnTitle(state)}!`, lead + (state.legal.includes(TAKE)
        ? `Take the ${rankWord(discards.at(-1).rank)} from the discard pile, or draw from the stock.`
        : `${press()} the stock to draw a card.`)];
    case "flip":
      return [`${turnTitle(state)}!`, `${lead}${press()} any one of your cards to pick it up.`];
    case "wild":
      return [`A wild ${rankWord(hand.rank)}!`,
        `Drag it to a glowing slot, or ${press().toLowerCase()} one.${state.rules.locked_wilds ? " It stays there for good." : ""}`];
    case "place":
      return [`You got ${aCard(hand)}!`, layouts[seat].slots[slot - 1].wild
        ? `${itself ? "It takes" : `${press()} it to take`} the wild’s place. The wild moves on.`
        : `${itself ? "It goes" : `${press()} it to put it`} in its slot.`];
    case "redraw":
      return ["That slot was empty", itself ? "So you get another card." : `${press()} the stock for another card.`];
    default:
      return [whyUseless(state), `${itself ? "It goes" : `${press()} the card to put it`} on the discard pile.`];
  }
}

function whyUseless({ view, rules }) {
  const { hand } = view;
  const { slots, finished } = view.layouts[view.seat];
  if (finished) return "All filled. Well done!";
  if (isWild(hand, rules)) return "Only an ace will do now";
  const slot = slots[ownSlot(hand) - 1];
  if (!slot) return `No slot for ${aCard(hand)}`;
  return slot.wild ? "A wild has that slot for good" : `You already have ${aCard(hand)}`;
}

/** The answer to a press at a `place` (see `placeOf`) that makes no move, or to a drop there from a `source`. */
export function objection(state, place, source) {
  const { phase, hand, discards, layouts, seat } = state.view;
  const [title, instead] = personPrompt(state, false);
  if (source === "discard") return [`The ${rankWord(discards.at(-1).rank)} cannot go there`, instead];
  if (phase === "wild" && place === "current") return ["Where shall it go?", `${press()} one of the glowing slots.`];
  if (phase === "wild" && layouts[seat].slots[place - 1]) return [`Slot ${place} is filled`, instead];
  if (phase === "turn" && place === "discard") {
    return [discards.length ? `You cannot use the ${rankWord(discards.at(-1).rank)}` : "There is no discard", instead];
  }
  if (phase === "turn") return ["Get a card first", instead];
  if (hand && place === "stock") return [`Play the ${rankWord(hand.rank)} first`, instead];
  return [hand ? `The ${rankWord(hand.rank)} cannot go there` : title, instead];
}

/** The seat whose chance the meter and the graph show. */
export const mainSeat = (state) =>
  (personToMove(state) ? state.view.seat : (people(state)[0] ?? 0));

/** A chance that is not certain never shows as 0% or 100%. */
export function percent(chance, certain) {
  if (!certain && chance < 0.005) return "<1%";
  return !certain && chance >= 0.995 ? ">99%" : `${Math.round(chance * 100)}%`;
}
