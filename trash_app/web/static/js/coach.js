// The hint, and the meter of winning chances.

import * as api from "./api.js";
import { onPress, say } from "./controls.js";
import { $, html, refill } from "./dom.js";
import { speak } from "./notices.js";
import { preferences } from "./preferences.js";
import { awaitsPerson, session } from "./session.js";
import { spotOf } from "./table.js";
import { mainSeat, percent } from "./words.js";

let measured = null;
let asking = false;

async function showHint() {
  const { state } = session;
  const wanted = () => session.state === state && awaitsPerson();
  if (!wanted()) return;
  say("Hint", "Thinking…");
  try {
    const hint = await api.advice(state, "hint", wanted);
    if (hint?.revision !== state.revision) return;
    say(hint.advice, hint.reason);
    speak(`Hint: ${hint.advice}. ${hint.reason}`);
    spotOf(state, hint.move).classList.add("advised");
  } catch (error) {
    say("No hint", error.message);
  }
}

function showChances(state, chances) {
  const seat = mainSeat(state);
  const alone = state.seats.length === 1;
  const bar = $("#meter .shares");
  $("#meter span").textContent = alone ? "Turns to go" : "Chance to win";
  if (chances) {
    const text = alone ? `about ${Math.abs(chances[0]).toFixed(1)}` : `${state.seats[seat].name} ${percent(chances[seat])}`;
    $("#meter b").textContent = text;
  } else {
    $("#meter b").textContent = "…";
  }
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
