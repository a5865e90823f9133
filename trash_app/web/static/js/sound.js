// Soft tones, made on the spot.

import { preferences, times } from "./preferences.js";

/** Pitches in hertz, played one after another. */
const TUNES = {
  draw: [330], take: [330], flip: [330], reveal: [392], discard: [196], place: [523, 784],
  finish: [523, 659, 784, 1047],
};
let context;

export function sound(events) {
  // Browsers refuse sound before the first click or key.
  if (!preferences.sound || !times().flight || document.hidden || !navigator.userActivation?.hasBeenActive) return;
  const tune = events.map((event) => TUNES[event.kind]).findLast(Boolean) ?? [];
  context ??= new AudioContext();
  if (context.state === "suspended") context.resume();
  tune.forEach((frequency, index) => {
    const start = context.currentTime + index * 0.08;
    const tone = new OscillatorNode(context, { type: "triangle", frequency });
    const volume = new GainNode(context, { gain: 0 });
    volume.gain.setValueAtTime(0, start).linearRampToValueAtTime(0.06, start + 0.008);
    volume.gain.exponentialRampToValueAtTime(0.0001, start + 0.2);
    tone.connect(volume).connect(context.destination);
    tone.start(start);
    tone.stop(start + 0.2);
  });
}
