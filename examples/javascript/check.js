// Builds observations as docs/environment.md describes them, runs an exported policy on them,
// and compares both with the test vectors of the export.
//
//   trash-env export hard --out hard.onnx
//   npm ci && node check.js hard.onnx

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import * as ort from "onnxruntime-web";

const RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "JOKER"];
const SLOT_CODES = { "?": 1, _: 2, J: 4, Q: 5, K: 6, JOKER: 7 };
const SLOTS = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

const isOpen = (slot) => slot === "?" || slot === "_";
const cardCode = (card) => RANKS.indexOf(card) + 1;
const count = (cards, rank) => cards.filter((card) => card === rank).length;

/** The observation and mask of the player to move. The position has every key and every rule. */
function observe({ rules, layouts, to_move, first, hand, discards, reshuffled_stock }) {
  const players = layouts.length;
  const seats = [...layouts.slice(to_move), ...layouts.slice(0, to_move)];
  const mine = seats[0];
  const top = discards.at(-1);
  const flipDue = (slots) => rules.opening === "flip" && slots.every((slot) => slot === "?");
  const finished = (slots) => !slots.some(isOpen);
  const phase = hand ? 2 : flipDue(mine) ? 1 : 0;

  const listed = [...layouts.flat(), hand, ...discards, ...reshuffled_stock];
  const copies = (rank) => rules.decks * (rank !== "JOKER" ? 4 : rules.jokers ? 2 : 0);
  const unseen = RANKS.map((rank) => copies(rank) - count(listed, rank));
  const stock = unseen.reduce((a, b) => a + b) - count(listed, "?") + reshuffled_stock.length;

  const observation = [
    phase,
    0,
    (first - to_move + players) % players,
    seats.findIndex(finished) + 1,
    cardCode(hand),
    cardCode(top),
    Math.floor(stock / 10),
    stock % 10,
    ...unseen,
    ...RANKS.map((rank) => count(discards, rank)),
    ...RANKS.map((rank) => count(reshuffled_stock, rank)),
    ...seats.flatMap((slots) => [
      ...SLOTS.map((index) => (index < slots.length ? (SLOT_CODES[slots[index]] ?? 3) : 0)),
      slots.length,
      slots.filter(isOpen).length,
      Number(flipDue(slots)),
      Number(finished(slots)),
    ]),
  ];

  const isWild = (card) => card === "JOKER" || rules.wilds.includes(card);
  const home = mine[RANKS.indexOf(top)];
  const mayTake = isWild(top)
    ? !(rules.ace_finish && mine.length === 1)
    : isOpen(home) || (isWild(home) && !rules.locked_wilds);
  const mask = [phase === 0, phase === 0 && mayTake, ...SLOTS.map((index) => phase > 0 && isOpen(mine[index]))];
  return { observation, action_mask: mask.map(Number) };
}

/** The policy's action for one observation and mask. */
async function act(session, { observation, action_mask }) {
  const row = (values) => new ort.Tensor("int8", Int8Array.from(values), [1, values.length]);
  const outputs = await session.run({ observation: row(observation), action_mask: row(action_mask) });
  return Number(outputs.action.data[0]);
}

const file = process.argv[2] ?? "hard.onnx";
const session = await ort.InferenceSession.create(await readFile(file));
const { vectors } = JSON.parse(await readFile(file.replace(/\.onnx$/i, ".vectors.json"), "utf8"));
for (const { position, observation, action_mask, action } of vectors) {
  const seen = observe(position);
  assert.deepEqual({ ...seen, action: await act(session, seen) }, { observation, action_mask, action });
}
console.log(`All ${vectors.length} observations, masks and actions match.`);
