// A position as people and programs give it. The spellings and patterns are those of trash_env.

/** What `advise` and `observe` throw on input that they cannot use. Its message names the cause. */
class InputError extends Error {
  name = "InputError";
}

const CARD = new RegExp(`^(?:${CARD_PATTERN})$`);
const GAP = new RegExp(GAP_PATTERN);
const MOST_CARDS = 54 * MAX_DECKS;
const LONGEST_TEXT = 10000;

const isText = (typed) => typeof typed === "string";
const isWord = (typed) => isText(typed) || typeof typed === "number";
const isObject = (typed) => typeof typed === "object" && typed !== null && !Array.isArray(typed);
const isNothing = (typed) => typed == null || (isText(typed) && NOTHING.includes(typed.trim()));
const canonical = (typed) => String(typed).trim().toLowerCase().replace(/-/g, "_");
const entry = (table, key) => (Object.keys(table).includes(key) ? table[key] : undefined);
const markOf = (word) => (isText(word) ? entry(MARKS, canonical(word)) : undefined);

function shown(typed) {
  if (isText(typed)) return JSON.stringify(typed.slice(0, 40));
  return Array.isArray(typed) ? "a list" : isObject(typed) ? "an object" : String(typed);
}

function refuse(key, cause) {
  throw new InputError(`${key}: ${cause}`);
}

/** The object with every key in its proper spelling. A misspelt key is refused, never ignored. */
function named(typed, keys, what) {
  if (!isObject(typed)) refuse(what, `expected an object with named keys, not ${shown(typed)}.`);
  const entries = {};
  for (const [spelling, value] of Object.entries(typed)) {
    const key = canonical(spelling);
    if (!keys.includes(key)) refuse(what, `unknown key ${shown(spelling)}. Choose from: ${keys.join(", ")}.`);
    if (key in entries) refuse(what, `the key ${shown(key)} is given twice.`);
    if (value !== undefined) entries[key] = value;
  }
  return entries;
}

function readCount(typed, low, high, key) {
  const count = isText(typed) && /^\s*\d+\s*$/.test(typed) ? Number(typed) : typed;
  if (Number.isInteger(count) && low <= count && count <= high) return count;
  refuse(key, `expected a whole number from ${low} to ${high}, not ${shown(typed)}.`);
}

function readCard(word, key) {
  const found = isWord(word) && CARD.exec(String(word).trim().toLowerCase());
  if (!found) {
    const marks = key.startsWith("layouts") ? " A face-down slot is ?, an empty one _." : "";
    refuse(key, `${shown(word)} is not a rank. Choose from: ${RANKS.join(", ")}.${marks}`);
  }
  const rank = SPELLINGS[found[2]];
  if (found[1] && rank < JACK) refuse(key, `${shown(word)}: a star marks a wild, so name the wild itself, as in *J.`);
  return rank;
}

/** The items of a list, or of a string such as "A ? J". A hole in a list becomes `undefined`. */
function readWords(typed, most, key) {
  if (isText(typed) && typed.length > LONGEST_TEXT) refuse(key, `expected at most ${most} cards.`);
  if (isText(typed) && GAP.test(typed)) {
    refuse(key, `${shown(typed)} has a gap. Write ? for a card that is face down or unknown and _ for an empty slot.`);
  }
  const words = isText(typed) ? (typed.match(/[^\s,;]+/g) ?? []) : typed;
  if (!Array.isArray(words)) refuse(key, `expected a list of cards or a string such as "A 2 J", not ${shown(typed)}.`);
  if (words.length > most) refuse(key, `expected at most ${most} cards, not ${words.length}.`);
  return Array.from(words);
}

function readLayouts(typed) {
  if (!Array.isArray(typed)) refuse("layouts", "this key is required: a list with one layout for each player.");
  const sizes = Object.keys(GRAPHS.byPlayers).join(" or ");
  if (!GRAPHS.byPlayers[typed.length]) refuse("layouts", `this file is for ${sizes} players, not ${typed.length}.`);
  return Array.from(typed, (layout, seat) => {
    const key = `layouts.${seat}`;
    const slots = readWords(layout, MAX_SLOTS, key).map((word) => markOf(word) ?? readCard(word, key));
    if (!slots.length) refuse(key, "a layout has at least one slot.");
    return slots;
  });
}

/** The whole pile, top last, with null for each card that is not known. */
function readPile(discards, size) {
  const words = isNothing(discards) ? [] : readWords(discards, MOST_CARDS, "discards");
  const pile = words.map((word) => (markOf(word) === FACE_DOWN_SLOT ? null : readCard(word, "discards")));
  if (pile[pile.length - 1] === null) {
    refuse("discards", "the top discard, which comes last, lies face up and must be named.");
  }
  const count = readCount(size ?? pile.length, 0, MOST_CARDS, "pile_size");
  if (count < pile.length) refuse("pile_size", `it is ${count}, but discards lists ${pile.length}.`);
  if (count && !pile.length) refuse("pile_size", "name the top card in discards too.");
  return [...Array(count - pile.length).fill(null), ...pile];
}

/** The position with ranks as numbers, every default filled in, and its rules as `table`. */
function readPosition(typed) {
  const given = named(typed, POSITION_KEYS, "the position");
  if (canonical(given.format ?? POSITION_FORMAT) !== canonical(POSITION_FORMAT)) {
    refuse("format", `it is ${shown(given.format)}, not ${shown(POSITION_FORMAT)}.`);
  }
  const count = (key, low, high) => (key in given ? readCount(given[key], low, high, key) : low);
  count("version", 1, POSITION_VERSION);
  const layouts = readLayouts(given.layouts);
  const table = readRules(given.rules, layouts.length);
  const stock = isNothing(given.reshuffled_stock) ? [] : readWords(given.reshuffled_stock, MOST_CARDS, "reshuffled_stock");
  return {
    table,
    layouts,
    mover: count("to_move", 0, table.players - 1),
    first: count("first", 0, table.players - 1),
    hand: isNothing(given.hand) ? null : readCard(given.hand, "hand"),
    pile: readPile(given.discards, given.pile_size),
    restock: stock.map((word) => readCard(word, "reshuffled_stock")),
  };
}

/** The actions that the caller's own game allows. */
function readLegal(typed) {
  if (!Array.isArray(typed) || !typed.length) refuse("legal", `expected a list with at least one action, not ${shown(typed)}.`);
  const actions = Array.from(typed, (action) => readCount(action, 0, N_ACTIONS - 1, "legal"));
  if (new Set(actions).size < actions.length) refuse("legal", "it lists an action twice. Give their numbers, not a mask.");
  return actions.sort((a, b) => a - b);
}
