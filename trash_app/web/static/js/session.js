// The match in this tab: sending changes one at a time, and making the moves that play themselves.

import * as api from "./api.js";
import { $ } from "./dom.js";
import { animate, landAll } from "./motion.js";
import { betweenRounds, finalists, isDeciding, isReplay, people, personToMove } from "./moves.js";
import { attempt, clearLog, dismiss, log, notify, speak, warnUnless } from "./notices.js";
import { preferences, times } from "./preferences.js";
import { sound } from "./sound.js";
import { showTable } from "./table.js";
import { hardHistory } from "./words.js";

/**
 * Fires "change" whenever the controls may have to change, "open" when a match comes to the table,
 * and "end" when one is played to its end.
 */
export const session = Object.assign(new EventTarget(), { state: null, busy: false, paused: false });

const DOUBLE_CLICK_MS = 280;
const [MISSING, STALE] = [404, 409];

let queue = Promise.resolve();
let waiting = 0;
let timer;
// After Undo, a move that would play itself waits for the person: else Undo would seem to do nothing.
let undone = false;

/** Whether the next move is made without anybody pressing anything. */
export function playsItself() {
  const { state } = session;
  const { phase } = state.view;
  if (isReplay(state)) return state.position < state.replay_length;
  if (betweenRounds(state)) return phase === "round_over" && (!people(state).length || finalists(state).length > 0);
  if (!personToMove(state)) return true;
  if (undone || isDeciding(state)) return false;
  return preferences.help === "forced" || (preferences.help === "discards" && phase === "discard");
}

export const awaitsPerson = () => !session.busy && personToMove(session.state) && !playsItself();

/** Show the controls, and set the timer for a move that plays itself. */
export function settle() {
  clearTimeout(timer);
  const { state } = session;
  if (!state) return;
  session.dispatchEvent(new Event("change"));
  if (session.busy || session.paused || $("dialog[open]") || !playsItself()) return;
  // Results, and a person's own cards, need time to be read.
  const beats = betweenRounds(state) ? 3.5 : (personToMove(state) || state.view.phase === "reveal" ? 1.7 : 1);
  timer = setTimeout(() => {
    if (!$("dialog[open]")) step();
  }, times().pause * beats);
}

/** Run a task once those before it are done. A failure goes to the caller. */
function enqueue(task) {
  waiting += 1;
  session.busy = true;
  landAll();
  settle();
  const done = queue.then(task).finally(() => {
    session.busy = --waiting > 0;
    settle();
  });
  queue = done.catch(() => {});
  return done;
}

async function present(state, events, dropped) {
  const before = session.state?.view;
  const known = session.state?.id === state.id ? session.state.hard_players.length : 1;
  session.state = state;
  warnUnless(state.saved);
  if (state.hard_players.length > Math.max(known, 1) && state.view.phase !== "over") notify(hardHistory(state), null, true);
  showTable(state);
  log(state.events);
  sound(events);
  settle();
  if (waiting > 1) return;
  const landed = animate(events, { before, dropped });
  // A quick player need not wait for the cards to land; the second half of a double click still comes too soon.
  await (personToMove(state) ? Promise.race([landed, new Promise((go) => setTimeout(go, DOUBLE_CLICK_MS))]) : landed);
}

async function send(kind, details, dropped) {
  const next = await api.change(session.state, kind, details);
  undone = kind === "undo" || (undone && kind === "level");
  if (!next.events.length && kind !== "level") clearLog();
  dismiss(kind === "advance");
  await present(next, next.events, dropped);
  if (next.events.some((event) => event.kind === "game_over") && !isReplay(next)) {
    session.dispatchEvent(new Event("end"));
  }
}

/** A lost reply and another tab look alike from here, so the notice blames neither. */
async function catchUp() {
  await adopt(await api.match(session.state.id));
  // Two tabs that both played the computer's moves would overtake each other for ever.
  session.paused ||= playsItself();
  const carryOn = { label: "Carry on", run: () => pause(false) };
  notify("This page was behind the match, and has caught up.", session.paused ? carryOn : null);
}

/** As `enqueue`, and a failure stops play and is shown. */
function guarded(task) {
  return enqueue(async () => {
    try {
      await task().catch((error) => (error.status === STALE ? catchUp() : Promise.reject(error)));
    } catch (error) {
      if (!(error instanceof api.Refusal)) throw error;
      session.paused = true;
      notify(error.message, error.status === MISSING ? null : { label: "Carry on", run: reload });
    }
  });
}

async function adopt(state) {
  history.replaceState(null, "", `#${state.id}`);
  [session.paused, undone] = [isReplay(state), false];
  dismiss();
  clearLog();
  const shown = present(state, state.position ? [] : [{ kind: "deal" }]);
  session.dispatchEvent(new Event("open"));
  await shown;
}

/** Switch to the match that `fetchMatch` gives. */
export const open = (fetchMatch) => enqueue(async () => adopt(await fetchMatch()));

/** Open the match that a dialog asked for. The dialog closes only if that works. */
export async function startFrom(dialog, fetchMatch, doing = "Dealing…") {
  if (dialog.ariaBusy === "true") return; // a double click
  dialog.ariaBusy = "true";
  await attempt(dialog, () => open(async () => {
    const state = await fetchMatch();
    dialog.close();
    return state;
  }), doing);
  dialog.ariaBusy = "false";
}

const reload = () => guarded(async () => adopt(await api.match(session.state.id)));
export const refresh = () => guarded(catchUp);

export const setLevel = (level) => enqueue(async () => {
  const latest = await api.match(session.state.id);
  if (latest.revision !== session.state.revision) await adopt(latest);
  await send("level", { level });
});

export function play(move, dropped) {
  session.paused = false;
  return guarded(() => send("move", { move }, dropped));
}

/** One move that needs no person. */
export function step() {
  return isReplay(session.state) ? seek((position) => position + 1) : guarded(() => send("advance"));
}

export function undo() {
  return guarded(async () => {
    if (!session.state.can_undo) return;
    await send("undo");
    session.paused = false;
    speak("Undone.");
  });
}

/** Go to the move of a replay that `target` works out from the present one. */
export function seek(target) {
  return guarded(async () => {
    const position = target(session.state.position);
    const inside = position >= 0 && position <= session.state.replay_length;
    if (inside && position !== session.state.position) await send("seek", { position });
  });
}

export function pause(paused) {
  session.paused = paused;
  settle();
}
