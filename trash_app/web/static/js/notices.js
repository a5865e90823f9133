// Messages: the notice at the top, the list of moves, and what a screen reader says.

import { $, html } from "./dom.js";

const LOGGED = 5;
const SPOKEN = 30;
const UNSAVED = "This match could not be saved: the disk may be full. You can play on, and each move tries again. "
  + "To keep it as a file, open Games.";

let wasSaved = true;
let warns = false;
let lasts = false;

/** `action` is a button's label and what it does. A `lasting` notice outlasts the computer's moves. */
export function notify(text, action, lasting = false) {
  const button = $("#notice .button");
  lasts = lasting;
  $("#notice").hidden = false;
  $("#notice p").textContent = text;
  button.hidden = !action;
  button.textContent = action?.label ?? "";
  button.onclick = () => {
    dismiss();
    action.run();
  };
}

export function dismiss(byComputer = false) {
  if (byComputer && lasts) return;
  if (!warns) $("#notice").hidden = true;
  else if ($("#notice").hidden || $("#notice p").textContent !== UNSAVED) notify(UNSAVED);
}

/** The warning outlasts other notices, until a save works or the player closes it. */
export function warnUnless(saved) {
  if (saved === wasSaved) return;
  [wasSaved, warns] = [saved, !saved];
  dismiss();
}

export function closeNotice() {
  if ($("#notice p").textContent === UNSAVED) warns = false;
  dismiss();
}

export function speak(text) {
  const spoken = $("#spoken");
  spoken.append(html("p", {}, text));
  if (spoken.children.length > SPOKEN) spoken.firstChild.remove();
}

export function log(events) {
  const list = $("#log");
  for (const { seat, text } of events) {
    list.prepend(html("li", { "data-colour": seat }, text));
    list.children[LOGGED]?.remove();
    speak(text);
  }
}

export const clearLog = () => $("#log").replaceChildren();

export const clearProblem = (dialog) => dialog.querySelector(".problem")?.replaceChildren();

export function openDialog(dialog) {
  clearProblem(dialog);
  if (!dialog.open) dialog.showModal();
}

/** Run what a dialog asked for, and say what it is `doing` or why it failed. The answer is whether it worked. */
export async function attempt(dialog, task, doing = "") {
  const [problem, working] = [dialog.querySelector(".problem"), dialog.querySelector(".working")];
  problem.textContent = "";
  working.textContent = doing;
  try {
    await task();
    return true;
  } catch (error) {
    if (dialog.open) problem.textContent = error.message;
    else notify(error.message);
    return false;
  } finally {
    working.textContent = "";
  }
}
