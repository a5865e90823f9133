/** A rank with or without a suit: "A", 7, "10", "T", "j", "AS", "joker". */
export type Card = string | number;

/** A list, or one string with spaces or commas between the cards. */
export type Cards = string | readonly Card[];

export interface Rules {
  readonly players: number;
  readonly decks: number;
  readonly layout: number;
  readonly shrink: boolean;
  readonly rounds_to_win: number | null;
  readonly wilds: readonly string[];
  readonly jokers: boolean;
  readonly locked_wilds: boolean;
  readonly ace_finish: boolean;
  readonly opening: "draw" | "flip";
  readonly starter: boolean;
  readonly keep_top: boolean;
  readonly last_turn: boolean;
  readonly reveal: "none" | "in_place" | "rearrange";
  readonly next_first: "winner" | "loser" | "rotate";
}

/** The visible table when a player has to decide: at the start of a turn, or with a usable wild in hand. */
export interface Position {
  /** One layout for each seat, from slot 1: a card, "?" for face down or "_" for empty. */
  layouts: readonly Cards[];
  /** The seat that decides, from 0. */
  to_move?: number;
  /** The seat that started the round. */
  first?: number;
  /** The wild that is to be placed. */
  hand?: Card | null;
  /** The pile, top last. "?" is a card beneath the top that you do not know. */
  discards?: Cards | null;
  /** The number of discards, if `discards` lists only the top ones. */
  pile_size?: number | null;
  /** After a reshuffle, the cards left in the stock, in any order. */
  reshuffled_stock?: Cards | null;
  /** A preset, or options, which change `rules` unless they name a preset. A policy that knows one set of rules refuses others. */
  rules?: string | (Partial<Omit<Rules, "wilds">> & { preset?: string; wilds?: Cards }) | null;
  format?: string;
  version?: number;
}

export interface Options {
  /** Without this or `overlooks` it gives a hint: at full strength, but it leaves a discard only if that matters. */
  level?: Level;
  /** In place of a level: the chance, from 0 to 1, of overlooking a discard that does not finish the layout. */
  overlooks?: number;
  /** The actions that your own game allows. It chooses the best of those. */
  legal?: readonly number[];
  /** Gives numbers from 0 up to 1, by which a level overlooks discards. By default Math.random. */
  random?: () => number;
}

export interface Advice {
  /** 0 draws, 1 takes the discard, and 2 to 11 name slot 1 to 10. */
  action: number;
  /** The action in words. */
  move: string;
  /** What the cards say of the move. */
  reason: string;
  /** Every legal action, best first. A level that overlooks the discard does not play the first. */
  ranking: number[];
  /** Of the player to move, if all play at full strength. Null for a lone player or a policy without values. */
  winning_chance: number | null;
  /** The same for every seat, from seat 0. */
  winning_chances: number[] | null;
  /** The turns that a lone player can expect to need. Otherwise null. */
  turns_left: number | null;
  /** Whether some discards are unknown, and were estimated. */
  approximate: boolean;
  /** Where the chance comes from, or why there is none. */
  judged_by: string;
}

/** The move in a position, its reason, and the winning chance. Throws an InputError on an impossible position. */
export function advise(position: Position, options?: Options): Advice;

/** The observation and mask of the player to move, as an ONNX export takes them. */
export function observe(position: Position): { observation: number[]; action_mask: number[] };

/** The rules of a position that names none. Its layouts give the number of players. */
export const rules: Rules;

/** The names that `advise` takes as a level, weakest first. */
export const levels: readonly Level[];

export class InputError extends Error {}
