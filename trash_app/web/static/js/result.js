// The end of a match: who won, and how much of it was luck.

import * as api from "./api.js";
import { chart } from "./chart.js";
import { recommend } from "./controls.js";
import { $, avatar, html, icon } from "./dom.js";
import { confetti } from "./motion.js";
import { isPerson, isReplay, people } from "./moves.js";
import { seatsOf } from "./new-game.js";
import { attempt, openDialog } from "./notices.js";
import { session, startFrom } from "./session.js";
import { counted, hardHistory, matchResult } from "./words.js";

const COLUMNS = { start: "Start", cards: "Cards", own: "Own slips", others: "Others’ slips", end: "End" };
const dialog = $("#result-dialog");

function standings({ seats, view, rules }) {
  const merit = (seat) => seats[seat].rounds_won + view.winners.includes(seat);
  const outcome = (seat) => {
    if (rules.shrink) return `${counted(seats[seat].rounds_won, "round")} won`;
    return view.layouts[seat].finished ? "finished" : "did not finish";
  };
  return [...seats.keys()].sort((one, other) => merit(other) - merit(one)).map((seat) =>
    html("li", {}, avatar(seat, seats[seat].player), html("b", {}, seats[seat].name), html("span", {}, outcome(seat))));
}

/** The server rounds the figures, so that each row adds up. */
function figures(state, rows) {
  const alone = state.seats.length === 1;
  const columns = Object.keys(COLUMNS).filter((column) => !alone || column !== "others");
  const cell = (column, value) => {
    const digits = Math.abs(value).toFixed(1);
    if (column === "start" || column === "end") return `${digits}${alone ? "" : "%"}`;
    return value ? `${value < 0 ? "−" : "+"}${digits}` : digits;
  };
  return html("table", {},
    html("thead", {}, html("tr", {}, html("td"), columns.map((column) => html("th", { scope: "col" }, COLUMNS[column])))),
    html("tbody", {}, rows.map((row, seat) =>
      html("tr", { "data-colour": seat },
        html("th", { scope: "row" }, state.seats[seat].name),
        columns.map((column) => html("td", {}, cell(column, row[column])))))));
}

/** The table just before the slip, with the better move lit up. */
async function openSlip(state, slip) {
  await startFrom(dialog, () => api.replayOf(state, slip.position), "Opening…");
  if (!dialog.open) recommend(slip.move, `Better: ${slip.advice.toLowerCase()}`, `${slip.reason} ${slip.played}, which cost ${slip.cost}.`);
}

function slipList(slips) {
  return html("ol", { id: "slips" }, slips.map(({ seat, round, played, cost, open }, index) =>
    html("li", { "data-colour": seat },
      html("button", { onclick: open }, html("i", {}, index + 1), html("span", {}, `Round ${round}: ${played}.`), html("b", {}, cost)))));
}

function analysis(state, review) {
  const slips = review.slips.map((slip) => ({ ...slip, open: () => openSlip(state, slip) }));
  const alone = state.seats.length === 1;
  // Alone, a value is minus a number of turns.
  const lines = state.seats.map((_, seat) => review.chances.map((chances) => chances[seat] * (alone ? -1 : 100)));
  const shown = state.seats.length === 2 ? [people(state)[0] ?? 0] : [...state.seats.keys()];
  const subject = shown.length === 1 ? `: ${state.seats[shown[0]].name}` : "";
  const title = alone ? "Turns expected in all" : `Chance to win${subject}`;
  const width = Math.min(552, $("#analysis").clientWidth);
  return [
    html("p", { id: "verdict" }, review.verdict),
    html("h3", {}, title),
    chart(shown.map((seat) => ({ seat, values: lines[seat] })), { title, width, rounds: review.rounds, markers: slips, percent: !alone }),
    ...(slips.length ? [html("h3", {}, "The costliest slips: pick one to see the better move"), slipList(slips)] : []),
    figures(state, review.rows),
    html("p", { class: "note" }, review.note),
  ];
}

export async function showResult() {
  const { state } = session;
  const over = state.view.phase === "over";
  $("#result-title").replaceChildren(icon(over ? "trophy" : "chart"), html("span", {}, over ? matchResult(state) : "Luck and play"));
  $("#standings").replaceChildren(...(over ? standings(state) : []));
  $("#ending").textContent = [state.ending, state.hard_players.length > 1 && hardHistory(state)].filter(Boolean).join(" ");
  $("#again").textContent = isReplay(state) || people(state).length ? "Play again" : "Watch again";
  $("#step-through").hidden = isReplay(state);
  $("#analysis").replaceChildren(html("p", { class: "note" }, "Working out how much was luck…"));
  openDialog(dialog);
  await attempt(dialog, async () => {
    const review = await api.advice(state, "review", () => dialog.open && session.state === state);
    if (review) $("#analysis").replaceChildren(...analysis(state, review));
  });
}

export function setUpResult() {
  session.addEventListener("end", () => {
    const { state } = session;
    if (!$("dialog[open]")) showResult();
    if (state.view.winners.some((seat) => isPerson(state, seat))) confetti(dialog);
  });
  $("#again").addEventListener("click", () =>
    startFrom(dialog, () => api.newMatch(session.state.table, seatsOf(session.state))));
  $("#step-through").addEventListener("click", () => startFrom(dialog, () => api.replayOf(session.state), "Opening…"));
}
