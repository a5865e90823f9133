// The New game dialog: rules, seats and house rules.

import * as api from "./api.js";
import { $, avatar, html, radios, range, select } from "./dom.js";
import { attempt, openDialog } from "./notices.js";
import { CHOICES, preferences } from "./preferences.js";
import { open, session } from "./session.js";

const COMPUTER_NAMES = ["Chip", "Robo", "Pixel", "Gizmo", "Bolt", "Widget"];
const PLAYERS = [["person", "Person"], ...CHOICES.level.map(([level, label]) => [level, `${label} computer`])];
const PRESET_NOTES = {
  classic: "Jacks are wild. From ten slots down to one.",
  school: "One quick round with no wild cards.",
  family: "Kings and jokers are wild. Everyone gets a last chance.",
  locked: "A wild stays where you put it, so choose well.",
};
const numbers = (last) => range(1, last).map((number) => [number, String(number)]);
/** The label of each option, and its values unless it is yes or no. */
const HOUSE_RULES = {
  layout: ["Slots at the start", numbers(10)],
  shrink: ["A whole match, down to one slot"],
  wilds: ["Wild cards", ["J", "Q", "K"]],
  jokers: ["Jokers, which are wild"],
  locked_wilds: ["A wild stays in its slot for good"],
  ace_finish: ["The very last slot needs a real ace"],
  opening: ["First turn", [["draw", "Draw as usual"], ["flip", "Pick up a slot"]]],
  starter: ["One card starts the discard pile"],
  keep_top: ["A reshuffle leaves the top discard"],
  last_turn: ["After a finish, the others get a last turn"],
  reveal: ["Hidden cards can finish", [["none", "Never"], ["in_place", "If in place"], ["rearrange", "In any order"]]],
  next_first: ["Next round starts with", [["winner", "The winner"], ["loser", "The seat after"], ["rotate", "Each in turn"]]],
  decks: ["Packs of cards", [["", "Automatic"], ...numbers(3)]],
};

const dialog = $("#new-dialog");
const form = $("#new-form");
let setup;
let seats = [];

function usualSeat(seat, player) {
  if (player !== "person") return { name: COMPUTER_NAMES[seat], player };
  return { name: seat ? `Player ${seat + 1}` : "You", player };
}

/** One person, and computers in the other seats. */
export const usualSeats = (count) => range(0, count - 1).map((seat) => usualSeat(seat, seat ? preferences.level : "person"));

/** The seats of a match, to play again. */
export const seatsOf = (state) =>
  (state.seats[0].player ? state.seats.map(({ name, player }) => ({ name, player })) : usualSeats(state.seats.length));

function setPlayer(seat, player) {
  const { name, player: before } = seats[seat];
  seats[seat] = name === usualSeat(seat, before).name ? usualSeat(seat, player) : { name, player };
}

function seatRow(seat) {
  let picture = avatar(seat, seats[seat].player);
  const name = html("input", {
    type: "text", value: seats[seat].name, maxlength: setup.max_name_length, autocomplete: "off",
    "aria-label": `Name of player ${seat + 1}`,
    oninput: () => { seats[seat].name = name.value; },
  });
  const onchange = ({ target }) => {
    setPlayer(seat, target.value);
    name.value = seats[seat].name;
    picture.replaceWith(picture = avatar(seat, target.value));
  };
  return html("div", {}, picture, name,
    select({ "aria-label": `Who plays as player ${seat + 1}`, onchange }, PLAYERS, seats[seat].player));
}

function showSeats(count) {
  seats = usualSeats(count).map((usual, seat) => seats[seat] ?? usual);
  $("#seat-list").replaceChildren(...range(0, count - 1).map(seatRow));
}

function houseRule(name, value) {
  const [label, values] = HOUSE_RULES[name];
  if (name === "wilds") {
    return html("div", { class: "setting", role: "group", "aria-label": label }, label, html("span", {}, values.map((rank) =>
      html("label", {}, html("input", { type: "checkbox", name, value: rank, checked: value.includes(rank) }), rank))));
  }
  return html("label", { class: "setting" }, label,
    values ? select({ name }, values, value) : html("input", { type: "checkbox", name, checked: value }));
}

function showHouseRules(table) {
  const rules = { ...setup.presets[table.preset], decks: "", ...table };
  $("#house-rules").replaceChildren(...Object.keys(HOUSE_RULES).map((name) => houseRule(name, rules[name])));
}

function chosenRules() {
  const data = new FormData(form);
  const rules = { preset: data.get("preset"), players: seats.length };
  for (const [name, [, values]] of Object.entries(HOUSE_RULES)) {
    if (name === "wilds") rules.wilds = data.getAll(name);
    else if (!values) rules[name] = data.has(name);
    else if (data.get(name)) rules[name] = data.get(name);
  }
  return rules;
}

async function deal(event) {
  event.preventDefault();
  if (event.submitter.id === "watch") {
    seats.forEach(({ player }, seat) => setPlayer(seat, player === "person" ? preferences.level : player));
    showSeats(seats.length);
  }
  const named = seats.map(({ name, player }, seat) => ({ name: name.trim() || usualSeat(seat, player).name, player }));
  await startFrom(dialog, () => api.newMatch(chosenRules(), named));
}

/** Open the match that a dialog asked for. The dialog closes only if that works. */
export async function startFrom(asking, fetchMatch) {
  if (asking.ariaBusy === "true") return; // a double click
  asking.ariaBusy = "true";
  await attempt(asking, () => open(async () => {
    const state = await fetchMatch();
    asking.close();
    return state;
  }));
  asking.ariaBusy = "false";
}

export function showNewGame() {
  const table = session.state?.table ?? setup.table;
  const count = table.players ?? 2;
  seats = session.state ? seatsOf(session.state) : [];
  const presets = Object.keys(setup.presets).map((name) =>
    [name, html("span", {}, html("b", {}, name), html("span", { class: "note" }, PRESET_NOTES[name]))]);
  $("#presets").replaceChildren(...radios("preset", presets, table.preset));
  $("#seat-count").replaceChildren(...radios("players", numbers(COMPUTER_NAMES.length), count));
  showSeats(count);
  showHouseRules(table);
  openDialog(dialog);
}

export function setUpNewGame(fromServer) {
  setup = fromServer;
  $("#open-new").addEventListener("click", showNewGame);
  $("#presets").addEventListener("change", ({ target }) => showHouseRules({ preset: target.value }));
  $("#seat-count").addEventListener("change", ({ target }) => showSeats(Number(target.value)));
  form.addEventListener("submit", deal);
  // Left alone, Enter would press the first button, which is Watch.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    event.preventDefault();
    $("#deal").click();
  });
}
