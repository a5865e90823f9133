// The rules that a position names, as in trash_env/rules.py, and as the input of a graph.

const OPTIONS = Object.keys(CLASSIC);
const MOST = { players: MAX_PLAYERS, decks: MAX_DECKS, layout: MAX_SLOTS, rounds_to_win: MAX_SLOTS };
const usualPacks = (preset, players) => Math.min(Math.ceil(players / 2), preset === "family" ? 2 : MAX_DECKS);

function readWilds(typed) {
  const words = !isText(typed) ? typed : canonical(typed) === "none" ? [] : (typed.match(/[^\s,[\]'"]+/g) ?? []);
  const ranks = Array.isArray(words) ? Array.from(words, (word) => readCard(word, "rules: wilds")) : [NaN];
  if (!ranks.every((rank) => JACK <= rank && rank < JOKER)) {
    refuse("rules: wilds", "expected a list out of J, Q and K. Jokers are always wild: set jokers.");
  }
  return RANKS.filter((_, rank) => ranks.includes(rank));
}

function readOption(key, typed) {
  const text = isWord(typed) || typeof typed === "boolean" ? canonical(typed) : null;
  if (key === "wilds") return readWilds(typed);
  if (key === "rounds_to_win" && (typed === null || ["all", "none", ""].includes(text))) return null;
  if (key in MOST) return readCount(typed, 1, MOST[key], `rules: ${key}`);
  if (CHOICES[key]?.includes(text)) return text;
  if (!CHOICES[key] && /^(true|yes|y|on|t|1|false|no|n|off|f|0)$/.test(text)) return /^(t|y|on|1)/.test(text);
  refuse(`rules: ${key}`, `expected ${(CHOICES[key] ?? [true, false]).join(" or ")}, not ${shown(typed)}.`);
}

/** Every option, from a preset's name or an object of options. Some options alone change the file's own rules. */
function readOptions(typed, players) {
  const isOwn = typed == null || (isText(typed) && typed.split(/[/\\]/).pop() === RULES_FILE);
  const given = isOwn ? {} : isText(typed) ? { preset: typed } : named(typed, ["preset", "version", ...OPTIONS], "rules");
  const preset = canonical(given.preset ?? "classic");
  if (!entry(PRESETS, preset)) {
    refuse("rules", `${shown(given.preset)} is no preset. Give an object of options, or one of: ${Object.keys(PRESETS).join(", ")}.`);
  }
  const isWhole = "preset" in given || OPTIONS.every((key) => key in given || key === "rounds_to_win");
  const options = isWhole
    ? { ...CLASSIC, players, decks: usualPacks(preset, players), ...PRESETS[preset] }
    : { ...OWN_RULES, players, decks: OWN_PACKS[players] };
  for (const key of OPTIONS) if (key in given) options[key] = readOption(key, given[key]);
  if (options.players !== players) refuse("layouts", `the rules are for ${options.players} players, not ${players}.`);
  return options;
}

/** The options, and what follows from them. */
function readRules(typed, players) {
  const options = readOptions(typed, players);
  const { decks, layout, shrink, rounds_to_win, jokers } = options;
  const wildRanks = [...options.wilds.map((name) => RANKS.indexOf(name)), ...(jokers ? [JOKER] : [])];
  if (4 * decks + (wildRanks.length > 0 && !options.locked_wilds && !options.ace_finish) <= players) {
    const remedy = `Set decks to ${Math.floor(players / 4) + 1} or more.`;
    refuse("rules", `with ${players} players and decks=${decks} a round can lock for ever. ${remedy}`);
  }
  if (rounds_to_win !== null && !(shrink && rounds_to_win <= layout)) {
    refuse("rules", "rounds_to_win needs shrink=true, and is at most the layout.");
  }
  const text = (of, key) => String(key === "rounds_to_win" ? (of[key] ?? of.layout) : of[key]) || "none";
  const other = ANY_RULES ? undefined : OPTIONS.find((key) => text(options, key) !== text(OWN_RULES, key));
  if (other) {
    const remedy = "Leave the rules out, or export a file for them.";
    refuse("rules", `they have ${other}=${text(options, other)}, but this file plays ${RULES_NAME}. ${remedy}`);
  }
  return {
    ...options,
    wildRanks,
    copies: RANKS.map((_, rank) => decks * (rank === JOKER ? 2 * jokers : 4)),
    lastLayout: layout - (rounds_to_win ?? layout) + 1,
    canTie: players > 1 && (options.last_turn || options.reveal !== "none"),
  };
}

/** `rule_vector` of trash_agents, which ends with `trash_env.rule_features`. */
function ruleVector(table) {
  const { players, decks, copies, wildRanks, locked_wilds, ace_finish, shrink, lastLayout, canTie, reveal } = table;
  const oneHot = (count, length) => Array.from({ length }, (_, at) => at + 1 === count);
  const [wilds, company] = [sum(wildRanks.map((rank) => copies[rank])) / decks, players > 1];
  return [
    ...[sum(copies), locked_wilds, ace_finish, shrink ? lastLayout : MAX_SLOTS, canTie],
    ...RANKS.map((_, rank) => wildRanks.includes(rank)),
    ...[...oneHot(players, MAX_PLAYERS), ...oneHot(decks, MAX_DECKS)],
    ...[wilds / 8, 2 / (2 + wilds), !wilds, locked_wilds && wilds > 0, ace_finish && wilds > 0],
    ...[table.opening === "flip", table.keep_top, shrink, canTie, table.last_turn && company],
    ...["in_place", "rearrange"].map((kind) => reveal === kind && company),
    ...["J", "Q", "K"].map((name) => table.wilds.includes(name)),
    ...[table.jokers, table.starter, 1 - table.layout / MAX_SLOTS, (lastLayout - 1) / MAX_SLOTS],
    ...CHOICES.next_first.map((who) => table.next_first === who),
  ].map(Number);
}
