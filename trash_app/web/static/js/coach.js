// The hint, and the meter of winning chances.

import * as api from "./api.js";
import { onPress, recommend, say } from "./controls.js";
import { $, html, refill } from "./dom.js";
import { isDecided } from "./moves.js";
import { preferences } from "./preferences.js";
import { awaitsPerson, refresh, session } from "./session.js";
import { spotOf } from "./table.js";
import { mainSeat, percent } from "./words.js";

let measured = null;
let asking = false;

async function showHint() {
  const { state } = session;
  const wanted = () => session.state === state && awaitsPerson();
  if (!wanted()) return;
  say("Hint", "Thinking…");
  // Enter plays the card with the focus: none until the hint comes, and then the advised one.
  $("#hint").focus();
  try {
    const hint = await api.advice(state, "hint", wanted);
    if (!hint) return;
    if (hint.revision !== state.revision) {
      refresh();
      return;
    }
    recommend(hint.move, hint.advice, hint.reason);
    spotOf(state, hint.move).focus();
  } catch (error) {
    say("No hint", error.message);
  }
}

function showChances(state, chances) {
  const seat = mainSeat(state);
  const alone = state.seats.length === 1;
  const bar = $("#meter .shares");
  const figure = () => {
    if (state.view.truncated) return "–";
    if (alone) return state.view.phase === "over" ? "0" : `about ${Math.abs(chances[0]).toFixed(1)}`;
    return percent(chances[seat], isDecided(state));
  };
  const shares = state.can_tie && !state.rules.shrink;
  $("#meter .label").textContent = alone ? "Turns to go" : (shares ? "Share of the win" : "Chance to win");
  $("#meter .name").textContent = alone ? "" : state.seats[seat].name;
  $("#meter b").textContent = chances ? figure() : "…";
  bar.hidden = alone;
  refill(bar, state.id, () => state.seats.map((_, each) => html("i", { "data-colour": each })));
  chances?.forEach((chance, each) => { bar.children[each].style.flexGrow = chance * 100; });
}

/** One question at a time, so that a fast game skips moves here and is never held up. */
async function updateMeter() {
  const { state } = session;
  $("#meter").hidden = !preferences.meter;
  if (!preferences.meter || asking || measured === state) return;
  if (measured?.id !== state.id) showChances(state, null);
  [asking, measured] = [true, state];
  try {
    const answer = await api.advice(state, "chances", () => session.state.id === state.id);
    if (answer) showChances(state, answer.chances);
  } catch {
    showChances(state, null); // the next move, or a hint, says what is wrong
  }
  asking = false;
  updateMeter();
}

export function setUpCoach() {
  onPress("#hint", showHint);
  session.addEventListener("change", updateMeter);
}
