// The end of a match: who won, and how much of it was luck.

import * as api from "./api.js";
import { chart } from "./chart.js";
import { $, avatar, html, icon } from "./dom.js";
import { confetti } from "./motion.js";
import { isPerson, isReplay, people } from "./moves.js";
import { seatsOf, startFrom } from "./new-game.js";
import { attempt, openDialog } from "./notices.js";
import { session } from "./session.js";
import { counted, matchResult } from "./words.js";

const COLUMNS = ["Start", "Luck", "Play", "Rest", "End"];
const dialog = $("#result-dialog");

function standings({ seats, view, rules }) {
  const merit = (seat) => seats[seat].rounds_won + view.winners.includes(seat);
  const outcome = (seat) => {
    if (rules.shrink) return `${counted(seats[seat].rounds_won, "round")} won`;
    return view.layouts[seat].finished ? "finished" : "did not finish";
  };
  return [...seats.keys()].sort((one, other) => merit(other) - merit(one)).map((seat) =>
    html("li", {}, avatar(seat, seats[seat].player), html("b", {}, seats[seat].name), outcome(seat)));
}

function analysis(state, review) {
  const alone = state.seats.length === 1;
  // Alone, a value is minus a number of turns.
  const scaled = (value) => (alone ? -value : value * 100);
  const plain = (value) => `${(Math.abs(scaled(value))).toFixed(1)}${alone ? "" : "%"}`;
  const signed = (value) => {
    const digits = Math.abs(scaled(value)).toFixed(1);
    return Number(digits) ? `${scaled(value) < 0 ? "−" : "+"}${digits}` : "0.0";
  };
  const lines = state.seats.map((_, seat) => review.chances.map((chances) => scaled(chances[seat])));
  const shown = state.seats.length === 2 ? [people(state)[0] ?? 0] : [...state.seats.keys()];
  const subject = shown.length === 1 ? `: ${state.seats[shown[0]].name}` : "";
  const title = alone ? "Turns expected in all" : `Chance to win${subject}`;
  const width = Math.min(552, $("#analysis").clientWidth);
  const rows = state.seats.map(({ name }, seat) => {
    const [start, end] = [review.chances[0][seat], review.chances.at(-1)[seat]];
    const [luck, play] = [review.luck[seat], review.play[seat]];
    const cells = [plain(start), signed(luck), signed(play), signed(end - start - luck - play), plain(end)];
    return html("tr", { "data-colour": seat }, html("th", { scope: "row" }, name), cells.map((text) => html("td", {}, text)));
  });
  return [
    html("h3", {}, title),
    chart(shown.map((seat) => ({ seat, values: lines[seat] })), { title, width, rounds: review.rounds, percent: !alone }),
    html("table", {},
      html("thead", {}, html("tr", {}, html("td"), COLUMNS.map((text) => html("th", { scope: "col" }, text)))),
      html("tbody", {}, rows)),
    html("p", { class: "note" },
      "Luck is what the cards did, and play is what that player’s own slips cost. The rest is "
      + `${alone ? "" : "other players’ slips, and "}any error in the judging, which uses ${review.judge}.`),
  ];
}

export async function showResult() {
  const { state } = session;
  const over = state.view.phase === "over";
  $("#result-title").replaceChildren(icon(over ? "trophy" : "chart"), over ? matchResult(state) : "Luck and play");
  $("#standings").replaceChildren(...(over ? standings(state) : []));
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
  $("#step-through").addEventListener("click", () => startFrom(dialog, () => api.replayOf(session.state)));
}
