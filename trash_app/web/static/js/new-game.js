// The New game dialog: who sits where, and the deal.

import * as api from "./api.js";
import { $, avatar, html, radios, range, select } from "./dom.js";
import { chosenRules, numbers, setUpHouseRules, showRules } from "./house-rules.js";
import { isReplay, people } from "./moves.js";
import { openDialog } from "./notices.js";
import { CHOICES, prefer, preferences, preferLevel, recall } from "./preferences.js";
import { session, startFrom } from "./session.js";

const COMPUTER_NAMES = ["Chip", "Robo", "Pixel", "Gizmo", "Bolt", "Widget"];
const PLAYERS = [["person", "Person"], ...CHOICES.level.map(([level, label]) => [level, `${label} computer`])];

const dialog = $("#new-dialog");
const form = $("#new-form");
let setup;
/** All six, also those that are not in use. */
let seats = [];
/** The match from which the form was filled in. While that stays, the form keeps what was typed. */
let filledFrom;
/** The level that was last picked in the form, if any. */
let picked;

const seatCount = () => Number(form.elements.players.value);

function usualSeat(seat, player) {
  if (player !== "person") return { name: COMPUTER_NAMES[seat], player };
  return { name: seat ? `Player ${seat + 1}` : "You", player };
}

/** One person, and computers in the other seats. */
export const usualSeats = (count) => range(0, count - 1).map((seat) => usualSeat(seat, seat ? preferences.level : "person"));

function rememberedSeats() {
  return usualSeats(COMPUTER_NAMES.length).map((usual, seat) => {
    const { name, player } = preferences.seats?.[seat] ?? {};
    return typeof name === "string" && PLAYERS.some(([each]) => each === player) ? { name, player } : usual;
  });
}

/** The seats of a match, to play again. A replay has no players, so it gets those that were last chosen. */
export const seatsOf = (state) =>
  (isReplay(state) ? named(rememberedSeats().slice(0, state.seats.length)) : state.seats.map(({ name, player }) => ({ name, player })));

const levelsOf = (some) => [...new Set(some.map(({ player }) => player))].filter((player) => player !== "person");

/** Who plays as Hard. It is asked anew, because the server may have been started again with another. */
export function hardNote() {
  const note = html("span");
  api.setup().then(({ hard_name: name }) => name && note.append(`Hard is played by ${name}.`), () => {});
  return note;
}

const named = (some) => some.map(({ name, player }, seat) => ({ name: name.trim() || usualSeat(seat, player).name, player }));

function seatRow(seat) {
  let picture = avatar(seat, seats[seat].player);
  const name = html("input", {
    type: "text", value: seats[seat].name, maxlength: setup.max_name_length, autocomplete: "off",
    "aria-label": `Name of player ${seat + 1}`,
    oninput: () => { seats[seat].name = name.value; },
  });
  const onchange = ({ target: { value: player } }) => {
    if (name.value === usualSeat(seat, seats[seat].player).name) name.value = usualSeat(seat, player).name;
    seats[seat] = { name: name.value, player };
    if (player !== "person") picked = player;
    for (const unused of seats.slice(seatCount())) if (picked && unused.player !== "person") unused.player = picked;
    picture.replaceWith(picture = avatar(seat, player));
  };
  return html("div", {}, picture, name,
    select({ "aria-label": `Who plays as player ${seat + 1}`, onchange }, PLAYERS, seats[seat].player));
}

function showSeats() {
  $("#seat-list").replaceChildren(...range(0, seatCount() - 1).map(seatRow));
}

async function deal(event) {
  event.preventDefault();
  if (picked) preferLevel(picked);
  // A seat that was never in use goes on following the level under Options.
  const usual = usualSeats(seats.length);
  const isOwn = ({ name, player }, seat) => seat < seatCount() || name !== usual[seat].name || player !== usual[seat].player;
  prefer("seats", seats.map((each, seat) => (isOwn(each, seat) ? { ...each } : null)));
  const chosen = named(seats.slice(0, seatCount()));
  const watch = event.submitter.id === "watch";
  const standIn = (seat) => usualSeat(seat, levelsOf(chosen)[0] ?? preferences.level);
  const seated = chosen.map((each, seat) => (watch && each.player === "person" ? standIn(seat) : each));
  await startFrom(dialog, () => api.newMatch({ ...chosenRules(), players: seated.length }, seated));
}

function fillForm(state) {
  picked = undefined;
  const table = state?.table ?? setup.table;
  // The page deals its first match by itself, to seats that nobody chose.
  const isChosen = state && JSON.stringify(seatsOf(state)) !== JSON.stringify(usualSeats(state.seats.length));
  const atTable = isChosen && people(state).length ? seatsOf(state) : [];
  seats = rememberedSeats().map((remembered, seat) => atTable[seat] ?? remembered);
  // An older match on the table does not change the level, unless it has several.
  for (const seat of levelsOf(atTable).length === 1 ? atTable : []) if (seat.player !== "person") seat.player = preferences.level;
  $("#seat-count").replaceChildren(...radios("players", numbers(seats.length), table.players ?? 2));
  showSeats();
  showRules(table);
}

export function showNewGame() {
  recall("level", "seats");
  const { state } = session;
  const source = `${state?.id} ${preferences.level} ${state?.seats.map(({ player }) => player)}`;
  if (source !== filledFrom) fillForm(state);
  filledFrom = source;
  $("#hard-note").replaceChildren(hardNote());
  openDialog(dialog);
}

export function setUpNewGame(fromServer) {
  setup = fromServer;
  setUpHouseRules(setup);
  $("#open-new").addEventListener("click", showNewGame);
  $("#seat-count").addEventListener("change", showSeats);
  form.addEventListener("submit", deal);
  // Left alone, Enter would press the first button, which is Watch.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    $("#deal").click();
  });
}
