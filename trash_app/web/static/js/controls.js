// The prompt and the buttons beside the table.

import { recordAddress } from "./api.js";
import { $, html, icon, refill } from "./dom.js";
import { betweenRounds, isDeciding, isReplay, isShortMatch, people, personToMove } from "./moves.js";
import { speak } from "./notices.js";
import { showResult } from "./result.js";
import { awaitsPerson, pause, playsItself, seek, session, step, undo } from "./session.js";
import { highlight, spotOf } from "./table.js";
import { prompt, rulesTitle } from "./words.js";

let announced = null;
let recommended = null;

export function say(title, sentence) {
  $("#prompt strong").textContent = title;
  $("#prompt span").textContent = sentence;
}

const momentOf = (state) => `${state.id} ${state.position}`;

/** Point to a move, and say why, until the table changes. */
export function recommend(move, title, sentence) {
  recommended = { move, words: [title, sentence], moment: momentOf(session.state) };
  show();
  speak(`Hint: ${title}. ${sentence}`);
}

function show() {
  const { state } = session;
  const itself = playsItself();
  if (recommended?.moment !== momentOf(state)) recommended = null;
  const [title, sentence] = recommended?.words ?? prompt(state, itself);
  const interval = betweenRounds(state) && !itself && !isReplay(state);
  say(title, sentence);
  $("#prompt").classList.toggle("yours", personToMove(state) || betweenRounds(state) || Boolean(recommended));
  highlight(state, awaitsPerson());
  if (recommended) spotOf(state, recommended.move).classList.add("advised");
  $("#piles").classList.toggle("resting", interval && !session.busy);
  $("#interval").hidden = !interval || session.busy;
  $("#go-on").textContent = state.view.phase === "over" ? "See the result" : "Next round";
  refill($("#where"), `${state.id} ${state.view.round}`, () => [
    state.rules.shrink ? `Round ${state.view.round}` : "One round",
    html("span", { class: "roomy" }, [
      isShortMatch(state) && `First to ${state.rules.rounds_to_win}`,
      rulesTitle(state.table.preset, state.house_rules),
      isReplay(state) && "Replay",
    ].filter(Boolean).map((part) => ` · ${part}`)),
  ]);
  showButtons(state);
  for (const link of document.querySelectorAll("a.save")) link.href = recordAddress(state);

  const waits = !session.busy && (!itself || session.paused);
  $("#table").dataset.waits = waits;
  $("#table").dataset.phase = state.view.phase;
  $("#table").dataset.revision = state.revision;
  const moment = `${state.id} ${state.revision}`;
  if ((waits || betweenRounds(state)) && announced !== moment) {
    announced = moment;
    speak(`${title} ${sentence}`);
  }
}

function showButtons(state) {
  const replay = isReplay(state);
  const watching = !people(state).length;
  const offer = (id, shown, enabled = true) => {
    $(id).hidden = !shown;
    $(id).setAttribute("aria-disabled", !enabled); // `disabled` would lose the keyboard's place
  };
  offer("#undo", !watching, state.can_undo);
  offer("#hint", !watching, personToMove(state) && isDeciding(state));
  offer("#back", replay, state.position > 0);
  offer("#forward", watching, playsItself());
  offer("#pause", watching || session.paused, playsItself());
  offer("#review", replay);
  refill($("#pause"), String(session.paused), () => (session.paused ? [icon("play"), "Play"] : [icon("pause"), "Pause"]));
  $("#scrub").hidden = !replay;
  if (!replay) return;
  $("#scrub input").max = state.replay_length;
  if (!session.busy) $("#scrub input").value = state.position;
  $("#scrub span").textContent = `Move ${state.position} of ${state.replay_length}`;
}

export function onPress(id, action) {
  $(id).addEventListener("click", () => $(id).getAttribute("aria-disabled") !== "true" && action());
}

export function setUpControls() {
  session.addEventListener("change", show);
  onPress("#undo", undo);
  onPress("#pause", () => pause(!session.paused));
  onPress("#review", showResult);
  onPress("#go-on", () => (session.state.view.phase === "over" ? showResult() : step()));
  onPress("#back", () => {
    pause(true);
    seek((position) => position - 1);
  });
  onPress("#forward", () => {
    pause(true);
    if (isReplay(session.state) || !session.busy) step();
  });
  $("#scrub input").addEventListener("input", ({ target }) => {
    session.paused = true;
    seek(() => target.valueAsNumber);
  });
}
