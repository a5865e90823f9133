// Drawing cards.

import { html, svg } from "./dom.js";

const [LEFT, MIDDLE, RIGHT] = [29, 50, 71];
const pairs = (...heights) => heights.flatMap((y) => [[LEFT, y], [RIGHT, y]]);
const singles = (...heights) => heights.map((y) => [MIDDLE, y]);
const PIPS = {
  2: singles(44, 96),
  3: singles(38, 70, 102),
  4: pairs(48, 92),
  5: [...pairs(46, 94), ...singles(70)],
  6: pairs(43, 70, 97),
  7: [...pairs(42, 70, 98), ...singles(56)],
  8: [...pairs(42, 70, 98), ...singles(56, 84)],
  9: [...pairs(40, 60, 80, 100), ...singles(70)],
  10: [...pairs(40, 60, 80, 100), ...singles(50, 90)],
};

const shape = (name, x, y, scale, turn = 0) =>
  svg("use", { href: `#art-${name}`, transform: `translate(${x} ${y}) scale(${scale}) rotate(${turn})` });

const label = (text, x, y, size) =>
  svg("text", { x, y, "font-size": size, "letter-spacing": text === "10" ? -size / 11 : null }, text);

function centre({ rank, suit }) {
  if (rank === "A") return [shape(suit, 50, 70, 2.3)];
  if (!PIPS[rank]) return [svg("use", { href: `#art-${rank}` })];
  const scale = PIPS[rank].length > 8 ? 0.86 : (PIPS[rank].length > 5 ? 1 : 1.2);
  return PIPS[rank].map(([x, y]) => shape(suit, x, y, scale, y > 72 ? 180 : 0));
}

/** A number has no pip in its corner, so that a child who counts pips gets it right. */
function corner({ rank, suit }, transform) {
  const marks = rank === "JOKER"
    ? [shape("star", 16, 17, 1)]
    : [label(rank, rank === "10" ? 19 : 16, 27, 27), "JQK".includes(rank) && shape(suit, 14, 41, 0.7)];
  return svg("g", { transform }, marks);
}

const ribbon = (top, size) =>
  svg("g", { class: "ribbon" },
    svg("rect", { x: 6, y: top, width: 88, height: 134 - top, rx: 6 }),
    label("WILD", 50, (top + 134) / 2 + size * 0.36, size));

/** A card has two faces; the style sheet shows the plainer one when it is small. */
export function cardFace(card, wild) {
  const joker = card.rank === "JOKER";
  const full = [...centre(card), corner(card), wild ? ribbon(110, 18) : corner(card, "rotate(180 50 70)")];
  const small = [
    joker ? shape("star", 50, 52, 3.4) : label(card.rank, card.rank === "10" ? 47 : 50, wild ? 76 : 68, 72),
    wild ? ribbon(94, 27) : !joker && shape(card.suit, 50, 103, 2.2),
  ];
  return html("span", { class: `card ${joker ? "joker" : card.suit}${wild ? " wild" : ""}`, "aria-hidden": "true" },
    svg("svg", { viewBox: "0 0 100 140" },
      svg("g", { class: "full-face" }, full), svg("g", { class: "small-face" }, small)));
}

export const star = () => svg("svg", { viewBox: "-11 -11 22 22" }, shape("star", 0, 0, 1));

export const cardBack = (mark) =>
  html("span", { class: "card back", "aria-hidden": "true" }, html("b", {}, mark ?? star()));

/** The rank that a slot takes, as a card shows it. */
export const slotMark = (slot) => (slot === 1 ? "A" : String(slot));
