// The rules under New game: a preset, the length of the match, and the house rules that change the preset.

import { $, html, radios, range, select } from "./dom.js";
import { counted } from "./words.js";

const PRESET_NOTES = {
  classic: "Jacks are wild. From ten slots down to one.",
  school: "One quick round with no wild cards.",
  family: "Kings and jokers are wild. Everyone gets a last chance.",
  locked: "A wild stays where you put it, so choose well.",
};
export const numbers = (last) => range(1, last).map((number) => [number, String(number)]);
/** The label of each option, and its values unless it is yes or no. A test holds these to the server's `Rules`. */
const HOUSE_RULES = {
  layout: ["Slots at the start", numbers(10)],
  shrink: ["A match of rounds, with fewer and fewer slots"],
  wilds: ["Wild cards", ["J", "Q", "K"]],
  jokers: ["Jokers, which are wild"],
  locked_wilds: ["A wild stays in its slot for good"],
  ace_finish: ["With just one slot, only an ace will do"],
  opening: ["First turn", [["draw", "Draw as usual"], ["flip", "Pick up a slot"]]],
  starter: ["One card starts the discard pile"],
  keep_top: ["A reshuffle leaves the top discard"],
  last_turn: ["After a finish, the others get a last turn"],
  reveal: ["Hidden cards can finish", [["none", "Never"], ["in_place", "If in place"], ["rearrange", "In any order"]]],
  next_first: ["Next round starts with", [["winner", "The winner"], ["loser", "The seat after"], ["rotate", "Each in turn"]]],
  decks: ["Packs of cards", [["", "Automatic"], ...numbers(3)]],
};

const form = $("#new-form");
let presets;
let preset;
/** The house rules. They outlast a change of preset. */
let changes = {};
let roundsToWin = null;

const usual = () => ({ ...presets[preset], decks: "" });
const inForce = () => ({ ...usual(), ...changes });
const isChanged = (name) => String(inForce()[name]) !== String(usual()[name]);
const isShort = () => inForce().shrink && roundsToWin !== null && roundsToWin < inForce().layout;

export function chosenRules() {
  return { preset, ...changes, ...(isShort() && { rounds_to_win: roundsToWin }) };
}

function control(name, value) {
  const [label, values] = HOUSE_RULES[name];
  if (name === "wilds") {
    return html("div", { class: "setting", role: "group", "aria-label": label }, label, html("span", {}, values.map((rank) =>
      html("label", {}, html("input", { type: "checkbox", name, value: rank, checked: value.includes(rank) }), rank))));
  }
  return html("label", { class: "setting" }, label,
    values ? select({ name }, values, value) : html("input", { type: "checkbox", name, checked: value }));
}

function valueOf({ name, checked, selectedIndex }) {
  if (name === "wilds") return new FormData(form).getAll(name);
  return HOUSE_RULES[name][1]?.[selectedIndex][0] ?? checked;
}

function inWords(name) {
  const [label, values] = HOUSE_RULES[name];
  const value = changes[name];
  if (name === "wilds") return `${label}: ${value.join(", ") || "none"}.`;
  return `${label}: ${values?.find(([each]) => each === value)[1].toLowerCase() ?? (value ? "yes" : "no")}.`;
}

/** What follows from the house rules: the lengths that a match can have, and the list of changes. */
function showConsequences() {
  const { shrink, layout } = inForce();
  const short = range(1, layout - 1).map((rounds) => [rounds, `Short: win ${counted(rounds, "round")}`]);
  const lengths = shrink ? [["", `Full: win ${counted(layout, "round")}`], ...short] : [["", "One round"]];
  $("#length").replaceChildren("Length of the match",
    select({ name: "rounds_to_win", disabled: lengths.length === 1 }, lengths, isShort() ? roundsToWin : ""));
  const changed = Object.keys(HOUSE_RULES).filter(isChanged);
  $("#changes").hidden = !changed.length;
  $("#changes p").replaceChildren(html("b", {}, "Your house rules: "), changed.map(inWords).join(" "));
}

function showControls() {
  $("#house-rules").replaceChildren(...Object.keys(HOUSE_RULES).map((name) => control(name, inForce()[name])));
  showConsequences();
}

/** `table` is a preset and the options that differ from it. */
export function showRules(table) {
  preset = table.preset;
  roundsToWin = table.rounds_to_win ?? null;
  changes = Object.fromEntries(Object.entries(table).filter(([name]) => name in HOUSE_RULES));
  const cards = Object.keys(presets).map((name) =>
    [name, html("span", {}, html("b", {}, name), html("span", { class: "note" }, PRESET_NOTES[name]))]);
  $("#presets").replaceChildren(...radios("preset", cards, preset));
  showControls();
}

export function setUpHouseRules(setup) {
  presets = setup.presets;
  $("#presets").addEventListener("change", ({ target }) => {
    preset = target.value;
    showControls();
  });
  $("#length").addEventListener("change", ({ target }) => {
    roundsToWin = Number(target.value) || null;
  });
  $("#house-rules").addEventListener("change", ({ target }) => {
    changes[target.name] = valueOf(target);
    if (!isChanged(target.name)) delete changes[target.name];
    showConsequences();
  });
  $("#changes button").addEventListener("click", () => {
    changes = {};
    showControls();
    $("#presets :checked").focus();
  });
}
