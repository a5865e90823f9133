// The choices under Options, and what the page remembers of its players.
// The browser keeps them; another tab changes nothing in a match that is being played.

const KEY = "trash-env options 1";

/** Each choice as [value, label] pairs. */
export const CHOICES = {
  level: [["easy", "Easy"], ["medium", "Medium"], ["hard", "Hard"]],
  speed: [["slow", "Slow"], ["normal", "Normal"], ["fast", "Fast"], ["instant", "Instant"]],
  rows: [["two", "Two rows of five"], ["one", "One row"]],
  help: [["none", "Nothing"], ["discards", "Discards"], ["forced", "Numbers too"]],
};

export const preferences = {
  level: "hard", speed: "normal", rows: "two", help: "discards", meter: true, sound: true,
  hasPlayed: false,
  launch: "", // of the server whose level was last taken over
  seats: [], // as they were last chosen under New game
};

function stored() {
  try {
    return JSON.parse(localStorage.getItem(KEY)) ?? {};
  } catch {
    return {}; // storage is turned off, or damaged
  }
}

/** Take over what was last stored, perhaps by another tab. */
export function recall(...names) {
  const found = stored();
  for (const name of names) {
    const known = CHOICES[name]?.some(([choice]) => choice === found[name]);
    if (known ?? typeof found[name] === typeof preferences[name]) preferences[name] = found[name];
  }
}

recall(...Object.keys(preferences));

export function prefer(name, value) {
  preferences[name] = value;
  try {
    localStorage.setItem(KEY, JSON.stringify({ ...stored(), [name]: value }));
  } catch {
    // The choice still holds for this tab.
  }
}

/** The one level that is remembered, wherever it is chosen. */
export function preferLevel(level) {
  prefer("level", level);
  prefer("seats", Array.from(preferences.seats ?? [], (seat) => (!seat || seat.player === "person" ? seat : { ...seat, player: level })));
}

const TIMES = {
  slow: { flight: 480, pause: 1300 },
  normal: { flight: 320, pause: 600 },
  fast: { flight: 190, pause: 200 },
  instant: { flight: 0, pause: 0 },
};

/** In milliseconds: how long a card flies, and the pause before a move that plays itself. */
export const times = () => TIMES[preferences.speed];
