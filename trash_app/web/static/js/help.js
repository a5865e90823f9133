// How to play, for the rules in force.

import { cardBack, cardFace } from "./cards.js";
import { $, html } from "./dom.js";
import { openDialog } from "./notices.js";
import { session } from "./session.js";
import { capital, listed, rankWord } from "./words.js";

const face = (rank, suit, wild = false) => cardFace({ rank, suit }, wild);

const step = (cards, title, text) =>
  html("div", { class: "step" },
    html("div", {}, cards.map((card) => html("span", { class: "sample" }, card))),
    html("div", {}, html("h3", {}, title), html("p", {}, text)));

function steps(rules) {
  const wilds = [...rules.wilds, ...(rules.jokers ? ["JOKER"] : [])];
  const dead = ["J", "Q", "K"].filter((rank) => !wilds.includes(rank));
  const plural = (ranks) => listed(ranks.map((rank) => `${rankWord(rank)}s`));
  const ending = rules.shrink && rules.layout > 1
    ? "Whoever finishes has one slot fewer next round. Finish a round with just one slot to win the match."
    : `Whoever fills them all first wins${rules.players > 1 ? "" : ": try to use few turns"}.`;
  return [
    step([face("A", "spades"), face("2", "hearts")], "Fill your slots in order", `The ace comes first, then 2, 3 and so on. ${ending}`),
    step([cardBack(), face("5", "clubs")], "Get a card", "Draw from the stock, or take the top discard if you can use it."),
    step([face("3", "diamonds"), cardBack("3")], "Put it in its slot", "Pick up the card that lay there, and play that one too. Keep going!"),
    wilds.length > 0 && step(wilds.slice(-2).map((rank) => face(rank, "hearts", true)), `${capital(plural(wilds))} are wild`,
      `A wild goes in any open slot. ${rules.locked_wilds ? "It stays there for good." : "When the real number turns up, the wild moves on."}`),
    step([face(dead.at(-1) ?? "9", "spades")], "No use? Your turn ends",
      `Discard a number that you do not need.${dead.length ? ` ${capital(plural(dead))} never fit.` : ""}`),
  ];
}

function extras(rules) {
  const company = rules.players > 1;
  const starts = { winner: "The winner starts", loser: "The player after the winner starts", rotate: "You take turns to start" };
  return [
    rules.opening === "flip" && "On your first turn, pick up one of your own cards instead of drawing. When you fill that empty slot, you draw again.",
    rules.starter && "One card is turned up to start the discard pile.",
    rules.ace_finish && "With just one slot, only a real ace will do.",
    company && rules.last_turn && "When somebody finishes, everyone else gets one last turn.",
    company && rules.reveal !== "none" && "At the end of a round the hidden cards turn over. If every one "
      + `${rules.reveal === "in_place" ? "is in its own slot" : "fills a gap"}, that player has finished too.`,
    company && rules.shrink && `${starts[rules.next_first]} the next round.`,
    `When the stock runs out, the discards${rules.keep_top ? ", except the top one," : ""} are shuffled into a new one.`,
  ].filter(Boolean);
}

const KEYS = [["D", "draw"], ["T", "take the discard"], ["1–9, 0", "a slot"], ["Enter", "the card with the white frame"],
  ["U", "undo"], ["H", "hint"], ["N", "next round"]];

export function setUpHelp(setup) {
  const dialog = $("#help-dialog");
  $("#open-help").addEventListener("click", () => {
    const rules = session.state?.rules ?? setup.presets.classic;
    dialog.querySelector(".content").replaceChildren(
      ...steps(rules).filter(Boolean),
      html("div", {}, html("h3", {}, "At this table"), html("ul", {}, extras(rules).map((text) => html("li", {}, text)))),
      html("p", { class: "note keys" }, KEYS.map(([key, does]) => html("span", {}, html("kbd", {}, key), ` ${does} `))),
    );
    openDialog(dialog);
  });
}
