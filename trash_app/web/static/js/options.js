// The Options dialog. A choice takes effect at once.

import { $, html, radios } from "./dom.js";
import { hardNote } from "./new-game.js";
import { attempt, openDialog } from "./notices.js";
import { CHOICES, prefer, preferences, preferLevel } from "./preferences.js";
import { session, setLevel, settle } from "./session.js";
import { showTable } from "./table.js";

const dialog = $("#options-dialog");
const form = dialog.querySelector("form");

const levelsAtTable = () =>
  new Set(session.state?.seats.map((seat) => seat.player).filter((player) => player && player !== "person"));

function shownLevel() {
  const levels = [...levelsAtTable()];
  return levels.length > 1 ? null : (levels[0] ?? preferences.level);
}

const choice = (name, title, note, chosen = preferences[name]) =>
  html("fieldset", {}, html("legend", {}, title),
    html("div", { class: "choice" }, radios(name, CHOICES[name], chosen)), note && html("p", { class: "note" }, note));

const toggle = (name, title) =>
  html("label", { class: "setting" }, html("b", {}, title),
    html("input", { type: "checkbox", name, checked: preferences[name] }));

async function change({ target }) {
  const value = target.type === "checkbox" ? target.checked : target.value;
  if (target.name === "level" && levelsAtTable().size && !(await attempt(dialog, () => setLevel(value), "Getting the computer ready…"))) {
    for (const input of form.elements.level) input.checked = input.value === shownLevel();
    return;
  }
  if (target.name === "level") preferLevel(value);
  else prefer(target.name, value);
  if (session.state) showTable(session.state);
  settle();
}

export function setUpOptions() {
  form.addEventListener("change", change);
  $("#open-options").addEventListener("click", () => {
    form.replaceChildren(
      choice("level", "Computer", ["Easy and Medium overlook good discards. ", hardNote()], shownLevel()),
      choice("speed", "Speed", "Instant is silent."),
      choice("rows", "Layout"),
      choice("help", "Play for me", "These cards go to their place without a click. Every choice stays yours."),
      html("div", {}, toggle("meter", "Show the chance of winning"), toggle("sound", "Sound")),
    );
    openDialog(dialog);
    form.querySelector(":checked").focus();
  });
}
