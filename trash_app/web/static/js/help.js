// How to play. The server words the rules in force, and this adds the pictures.

import { cardBack, cardFace, slotMark } from "./cards.js";
import { $, html } from "./dom.js";
import { people } from "./moves.js";
import { notify, openDialog } from "./notices.js";
import { prefer, preferences } from "./preferences.js";
import { session } from "./session.js";

const KEYS = [["D", "draw"], ["T", "take the discard"], ["1–9, 0", "a slot"], ["Enter", "the card with the white frame"],
  ["U", "undo"], ["H", "hint"], ["N", "next round"]];

const dialog = $("#help-dialog");
const face = (rank, suit, wild = false) => cardFace({ rank, suit }, wild);

/** The cards beside each step, all of them true to these rules. */
function pictures(rules) {
  const wilds = [...rules.wilds, ...(rules.jokers ? ["JOKER"] : [])];
  const number = slotMark(Math.min(3, rules.layout));
  return {
    goal: [face("A", "spades"), rules.layout > 1 && face(slotMark(rules.layout), "hearts")],
    get: [cardBack(), face(number, "clubs")],
    place: [face(number, "diamonds"), cardBack(number)],
    wild: wilds.slice(-2).map((rank) => face(rank, "hearts", true)),
    discard: [face(["K", "Q", "J"].find((rank) => !wilds.includes(rank)) ?? "10", "spades")],
  };
}

function showHelp({ rules, rulebook }) {
  const cards = pictures(rules);
  dialog.querySelector(".content").replaceChildren(
    ...rulebook.steps.map(({ topic, title, text }) =>
      html("div", { class: "step" },
        html("div", {}, cards[topic].filter(Boolean).map((card) => html("span", { class: "sample" }, card))),
        html("div", {}, html("h3", {}, title), html("p", {}, text)))),
    html("div", {}, html("h3", {}, "At this table"), html("ul", {}, rulebook.details.map((text) => html("li", {}, text)))),
    html("p", { class: "note keys" }, KEYS.map(([key, does]) => html("span", {}, html("kbd", {}, key), ` ${does} `))),
  );
  openDialog(dialog);
  dialog.querySelector(".content").scrollTop = 0;
}

export function setUpHelp(setup) {
  const run = () => showHelp(session.state ?? setup);
  $("#open-help").addEventListener("click", run);
  session.addEventListener("open", () => {
    const { state } = session;
    if (!preferences.hasPlayed && people(state).length) notify(state.rulebook.goal, { label: "How to play", run }, true);
  });
  session.addEventListener("change", () => {
    if (!preferences.hasPlayed && session.state.can_undo) prefer("hasPlayed", true);
  });
}
