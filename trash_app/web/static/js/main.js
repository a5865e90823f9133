// Starts the page.

import * as api from "./api.js";
import { setUpCoach } from "./coach.js";
import { setUpControls } from "./controls.js";
import { $, html, icon } from "./dom.js";
import { setUpGames } from "./games.js";
import { setUpHelp } from "./help.js";
import { setUpInput } from "./input.js";
import { setUpNewGame, showNewGame, usualSeats } from "./new-game.js";
import { clearProblem, closeNotice, notify } from "./notices.js";
import { setUpOptions } from "./options.js";
import { prefer, preferences, preferLevel } from "./preferences.js";
import { setUpResult } from "./result.js";
import { open, settle } from "./session.js";
import { rulesTitle, together } from "./words.js";

async function decorate() {
  const art = await (await fetch("/static/art.svg")).text();
  document.body.append(new DOMParser().parseFromString(art, "image/svg+xml").documentElement);
  for (const button of document.querySelectorAll("[data-icon]")) button.prepend(icon(button.dataset.icon));
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.firstElementChild.append(html("button", { class: "close", "aria-label": "Close", "data-closes": true }, icon("close")));
    dialog.querySelector(".problem")?.before(html("p", { class: "working", role: "status" }));
    dialog.addEventListener("click", ({ target }) => target.closest("[data-closes]") && dialog.close());
    dialog.addEventListener("close", settle);
    for (const type of ["input", "click"]) {
      // A refusal goes as soon as the player changes or presses anything.
      dialog.addEventListener(type, ({ target }) => target.closest("input, select, button") && clearProblem(dialog), true);
    }
  }
  $("#notice .close").addEventListener("click", closeNotice);
}

const resume = (id) => open(() => api.match(id));
const complain = (error) => notify(error.message, { label: "New game", run: showNewGame });

/** The address names this tab's match. Without one, deal afresh and offer the last unfinished match. */
async function openFirstMatch(setup) {
  if (location.hash.length > 1) return resume(location.hash.slice(1));
  const last = (await api.matches()).find((match) => match.status === "playing");
  await open(() => api.newMatch(setup.table, usualSeats(setup.table.players ?? 2), true));
  if (!last) return undefined;
  const run = () => resume(last.id).catch(complain);
  const which = `${together(last.names)}, ${rulesTitle(last.rules, last.house_rules)}, round ${last.round}`;
  return notify(`Your last unfinished match: ${which}.`, { label: "Carry on", run });
}

try {
  const [setup] = await Promise.all([api.setup(), decorate()]);
  // The command's level counts as chosen once, and not again at each reload.
  if (setup.level && preferences.launch !== setup.launch) preferLevel(setup.level);
  prefer("launch", setup.launch);
  const parts = [setUpControls, setUpInput, setUpCoach, setUpNewGame, setUpOptions, setUpGames, setUpHelp, setUpResult];
  for (const setUp of parts) setUp(setup);
  addEventListener("hashchange", () => openFirstMatch(setup).catch(complain));
  await openFirstMatch(setup).catch(complain);
} catch (error) {
  notify(error.message);
}
$("#loading").remove();
