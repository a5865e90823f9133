// Runs an exported ONNX policy, and compares it with the test vectors of the export.
// In a game, `observe(position)` of an exported .mjs file gives the observation and the mask.
//
//   trash-env export hard --out hard.onnx
//   npm ci && node check.js hard.onnx

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import * as ort from "onnxruntime-web";

const file = process.argv[2] ?? "hard.onnx";
const session = await ort.InferenceSession.create(await readFile(file));
const { vectors } = JSON.parse(await readFile(file.replace(/\.onnx$/i, ".vectors.json"), "utf8"));
const row = (values) => new ort.Tensor("int8", Int8Array.from(values), [1, values.length]);

for (const { observation, action_mask, action, winning_chance } of vectors) {
  const outputs = await session.run({ observation: row(observation), action_mask: row(action_mask) });
  assert.equal(Number(outputs.action.data[0]), action);
  if (winning_chance !== undefined) assert.ok(Math.abs(outputs.winning_chance.data[0] - winning_chance) < 1e-4);
}
console.log(`All ${vectors.length} test vectors match.`);
