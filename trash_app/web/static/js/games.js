// The Games dialog: matches that the server has kept, and records.

import * as api from "./api.js";
import { $, html } from "./dom.js";
import { usualSeats } from "./new-game.js";
import { attempt, openDialog } from "./notices.js";
import { open, session, startFrom } from "./session.js";
import { rulesTitle, together } from "./words.js";

const dialog = $("#games-dialog");
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function standing({ status, winners, names, round }) {
  if (status === "replay") return "Replay";
  if (status === "new" || status === "automatic") return "Not begun";
  if (status !== "over") return `Round ${round}`;
  if (!winners.length) return "Nobody won";
  if (names.length === 1) return "Finished";
  return `${together(winners.map((seat) => names[seat]))} ${winners.length > 1 ? "tied" : "won"}`;
}

/** The replay of a kept match has an id that begins with the match's. */
const isOnTable = (id) => Boolean(session.state?.id.startsWith(id));

/** The first press only asks. */
async function remove(id, { currentTarget: button, detail }) {
  if (!button.classList.contains("sure")) {
    button.classList.add("sure");
    button.textContent = "Sure?";
    return;
  }
  if (detail > 1) return;
  await attempt(dialog, async () => {
    const { state } = session;
    await api.remove(id);
    if (isOnTable(id)) await open(() => api.newMatch(state.table, usualSeats(state.seats.length), true));
    await listGames();
  });
  (dialog.querySelector(".match") ?? $("#open-record")).focus();
}

function row(match) {
  const current = isOnTable(match.id);
  const onclick = () => startFrom(dialog, () => api.match(match.id), "Opening…");
  return html("li", {},
    html("button", { class: "match", onclick, "aria-current": String(current) },
      html("b", {}, together(match.names)),
      html("b", {}, standing(match)),
      html("span", { class: "note" }, `${rulesTitle(match.rules, match.house_rules)} · slots ${match.slots.join(", ")}`),
      html("span", { class: "note" }, current ? "On the table" : WHEN.format(match.saved_at * 1000))),
    html("button", { class: "button delete", hidden: match.status === "automatic", onclick: (event) => remove(match.id, event) }, "Delete"));
}

async function listGames() {
  const matches = (await api.matches()).filter(({ id, status }) => status !== "automatic" || isOnTable(id));
  dialog.querySelector(".note").textContent = (await api.setup()).on_disk
    ? "Every match is kept until you delete it. Pick one to carry on."
    : "Matches cannot be saved just now, so their latest moves last only until the server stops. Save one as a file to keep it.";
  $("#games").replaceChildren(...matches.map(row));
}

async function showGames() {
  dialog.querySelector(".save").hidden = !session.state;
  openDialog(dialog);
  await attempt(dialog, listGames);
}

export function setUpGames(setup) {
  const picker = $("#record-file");
  $("#open-games").addEventListener("click", showGames);
  $("#open-record").addEventListener("click", () => picker.click());
  picker.addEventListener("change", async () => {
    const [file] = picker.files;
    if (!file) return;
    await startFrom(dialog, () => {
      if (file.size <= setup.max_record_bytes) return api.newReplay(file);
      throw new Error(`This file is too large to be opened here: the limit is ${setup.max_record_bytes / 1e6} MB.`);
    }, "Opening…");
    picker.value = "";
  });
}
