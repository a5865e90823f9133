// Showing the seats and the piles of one state.

import { cardBack, cardFace, slotMark, star } from "./cards.js";
import { $, avatar, html, icon, range, refill } from "./dom.js";
import { betweenRounds, DISCARD, DRAW, isShortMatch, isWild, people, personToMove, slotMove, slotOf, TAKE } from "./moves.js";
import { preferences } from "./preferences.js";
import { aCard, counted } from "./words.js";

const VISIBLE_DISCARDS = 3;
let seats = [];
let shownMatch = null;
let homeSeat = null;

export const slotSpot = (seat, slot) => seats[seat].querySelector(`[data-slot="${slot}"]`);

export function showTable(state) {
  const table = $("#table");
  const count = state.seats.length;
  if (shownMatch !== state.id) {
    [shownMatch, homeSeat] = [state.id, null];
    seats = range(0, count - 1).map(emptySeat);
  }
  table.hidden = false;
  table.dataset.players = count;
  table.style.setProperty("--opponents", count - 1);
  table.classList.toggle("crowded", count > 3);
  const columns = Math.min(state.rules.layout, preferences.rows === "one" ? 10 : 5);
  table.style.setProperty("--layout", state.rules.layout);
  table.style.setProperty("--columns", columns);
  table.style.setProperty("--rows", Math.ceil(state.rules.layout / columns));
  table.classList.toggle("one-row", columns > 5);
  arrangeSeats(state);
  seats.forEach((element, seat) => showSeat(element, state, seat));
  showPiles(state);
}

function emptySeat(seat) {
  return html("section", { class: "seat", "data-seat": seat, "data-colour": seat },
    html("div", { class: "mat" }, html("header"), html("div", { class: "slots" })));
}

/** The near seat has the largest cards, so on a phone, or at a table of three or more, each person gets it in turn. */
function arrangeSeats(state) {
  const takesTurns = (seats.length > 2 || matchMedia("(max-width: 600px)").matches) && personToMove(state);
  const home = takesTurns ? state.view.seat : (homeSeat ?? people(state)[0] ?? 0);
  if (home === homeSeat) return;
  homeSeat = home;
  $("#home").replaceChildren(seats[home]);
  $("#others").replaceChildren(...seats.slice(home + 1), ...seats.slice(0, home));
}

function showSeat(element, state, seat) {
  const { name, player, rounds_won: won } = state.seats[seat];
  const { slots, finished, failed_reveal: failed } = state.view.layouts[seat];
  const toMove = seat === state.view.seat && !betweenRounds(state);
  const lastTurn = toMove && state.view.round_winner !== null && state.view.phase !== "reveal";
  const badge = (finished && "Finished!") || (failed && "No finish") || (lastTurn && "Last turn");
  const own = player === "hard" && state.hard_name;
  const needed = isShortMatch(state) && won + Math.max(slots.length - state.last_layout, 0) + (finished ? 0 : 1);
  const tally = needed ? `${won}/${needed}` : won;
  element.setAttribute("aria-label", `Seat ${seat + 1}: ${name}`);
  element.classList.toggle("to-move", toMove);
  element.classList.toggle("finished", finished);
  element.classList.toggle("failed", failed);
  refill(element.querySelector("header"), `${player} ${own} ${slots.length} ${won} ${badge}`, () => [
    avatar(seat, player),
    html("h2", { dir: "auto", title: name }, name),
    own && html("span", { class: "own-policy", title: `Hard is played by ${own}` }, own),
    !own && player && player !== "person" && html("span", { class: "level" }, player),
    badge && html("p", { class: "badge" }, badge),
    html("div", { class: "scores" },
      score("cards", slots.length, slots.length === 1 ? "slot" : "slots", `${counted(slots.length, "slot")} to fill`),
      score("trophy", tally, "won", `${counted(won, "round")} won${needed ? ` of the ${needed} needed` : ""}`)),
  ]);
  const grid = element.querySelector(".slots");
  refill(grid, String(slots.length), () => range(1, state.rules.layout).map((slot) => (slot <= slots.length
    ? html("button", { class: "spot", "data-slot": slot, tabindex: -1 })
    : html("span", { class: "slot-won", "aria-hidden": "true" }, star()))));
  slots.forEach((slot, index) => showSlot(grid.children[index], slot, index + 1));
}

function score(picture, number, word, meaning) {
  return html("p", { class: "score", role: "img", title: meaning, "aria-label": meaning },
    icon(picture), html("b", {}, number), html("span", {}, word));
}

function showSlot(spot, { card, face_down: faceDown, wild }, slot) {
  const mark = slotMark(slot);
  const holds = card ? `${aCard(card)}${wild ? ", wild" : ""}` : (faceDown ? "face down" : "empty");
  spot.setAttribute("aria-label", `Slot ${slot}: ${holds}`);
  refill(spot, `${holds} ${card?.suit}`, () => [
    html("span", { class: "slot-number" }, mark),
    faceDown && cardBack(mark),
    card && cardFace(card, wild),
    card && card.rank !== mark && html("span", { class: "slot-tag" }, mark),
  ]);
}

function showPiles({ view, rules }) {
  const showCards = (spot, name, cards) => {
    spot.setAttribute("aria-label", `${name}: ${cards.length ? aCard(cards.at(-1)) : "empty"}`);
    refill(spot, JSON.stringify(cards), () => cards.map((card) => cardFace(card, isWild(card, rules))));
  };
  showCards($("#discard"), "Discard pile", view.discards.slice(-VISIBLE_DISCARDS));
  showCards($("#current"), "Current card", view.hand ? [view.hand] : []);
  $("#stock").setAttribute("aria-label", `Stock: ${counted(view.stock_size, "card")}`);
  $("#stock-size").textContent = view.stock_size;
  refill($("#stock"), String(view.stock_size > 0), () =>
    [view.stock_size ? cardBack() : html("span", { class: "slot-number" }, icon("undo"))]);
}

/** The spot at which a move is made. */
export function spotOf(state, move) {
  const slot = slotOf(move);
  if (slot) return slotSpot(state.view.seat, slot);
  return { [DRAW]: $("#stock"), [TAKE]: $("#discard"), [DISCARD]: $("#discard") }[move];
}

/** A pile's name, the number of a slot of the player to move, or undefined for any other spot. */
export const placeOf = (spot) => spot.id || (spot.closest(".to-move") && Number(spot.dataset.slot)) || undefined;

/** The legal move that pressing this spot makes, if any. The card in hand goes to its only place. */
export function moveAt(state, spot) {
  if (!personToMove(state)) return undefined;
  if (spot.id === "current") return state.view.hand && state.legal.length === 1 ? state.legal[0] : undefined;
  const slot = Number(spot.dataset.slot);
  const moves = slot ? [slotMove(slot)] : [DRAW, TAKE, DISCARD];
  return moves.find((move) => state.legal.includes(move) && spotOf(state, move) === spot);
}

/** Light up what a person may press now, or else the slot that a card is about to go to. */
export function highlight(state, forPerson) {
  const { hand, phase } = state.view;
  const playable = forPerson ? [...state.legal.map((move) => spotOf(state, move)), hand && $("#current")] : [];
  const acting = !forPerson && phase === "place" ? spotOf(state, state.legal[0]) : null;
  for (const spot of document.querySelectorAll(".spot")) {
    const lit = playable.includes(spot);
    spot.classList.toggle("playable", lit);
    spot.classList.toggle("draggable", lit && !spot.dataset.slot && (!hand || spot.id === "current"));
    spot.classList.toggle("acting", spot === acting);
    spot.classList.remove("advised", "picked");
    spot.setAttribute("aria-disabled", !lit);
    spot.tabIndex = lit ? 0 : -1;
  }
}
