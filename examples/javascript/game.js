// A plain game of Trash: ten slots, and whoever finishes a round gets one slot fewer.
// It stands for your own game, and knows nothing of trash-env but `position()` and the numbers of the actions.

export const DRAW = 0;
export const TAKE = 1;
export const FIRST_SLOT = 2;

const RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"];
const PACK = RANKS.flatMap((rank) => [..."♠♥♣♦"].map((suit) => rank + suit));
const CORNERS = [0, 4, 5, 9];

export const slotOf = (card) => RANKS.indexOf(card.slice(0, -1));
const isFull = (slots) => slots.every(({ faceUp }) => faceUp);

export class Game {
  winner = null;

  /** With `corners`, kings are wild too, but only in the corners: a rule that trash-env does not have. */
  constructor(first = 0, random = Math.random, options = {}) {
    const { players = 2, wilds = ["J"], locked = false, lastTurn = false, corners = false } = options;
    Object.assign(this, { random, locked, lastTurn, corners, sizes: Array(players).fill(10) });
    this.wilds = [...new Set([...wilds, ...(corners ? ["K"] : [])])];
    this.packs = players > 2 ? 2 : 1;
    this.deal(first);
  }

  deal(first) {
    this.stock = this.shuffled(Array(this.packs).fill(PACK).flat());
    this.layouts = this.sizes.map((size) => this.stock.splice(0, size).map((card) => ({ card, faceUp: false })));
    this.discards = [];
    this.reshuffled = this.roundIsOver = false;
    this.first = this.seat = first;
    this.hand = this.finisher = null;
  }

  /** The visible table and the nearest rules, as `advise` takes them. */
  position() {
    return {
      rules: { decks: this.packs, wilds: this.wilds, locked_wilds: this.locked, last_turn: this.lastTurn },
      layouts: this.layouts.map((slots) => slots.map(({ card, faceUp }) => (faceUp ? card : "?"))),
      to_move: this.seat,
      first: this.first,
      hand: this.hand,
      discards: this.discards,
      reshuffled_stock: this.reshuffled ? this.stock : [],
    };
  }

  legalActions() {
    if (this.roundIsOver) return [];
    if (this.hand) return this.placesFor(this.hand).map((slot) => FIRST_SLOT + slot);
    return this.discards.length && this.placesFor(this.discards.at(-1)).length ? [DRAW, TAKE] : [DRAW];
  }

  /** Make a legal move and all that it forces. Returns the cards that passed through the hand. */
  play(action) {
    if (!this.legalActions().includes(action)) throw new Error(`Action ${action} is illegal.`);
    if (action === DRAW && !this.stock.length) {
      [this.stock, this.discards, this.reshuffled] = [this.shuffled(this.discards), [], true];
    }
    if (action >= FIRST_SLOT) this.place(action - FIRST_SLOT);
    else this.hand = (action === TAKE ? this.discards : this.stock).pop();

    const held = [this.hand];
    while (this.placesFor(this.hand).length) {
      if (this.isWild(this.hand)) return held;
      this.place(slotOf(this.hand));
      held.push(this.hand);
    }
    this.discards.push(this.hand);
    this.hand = null;
    this.seat = (this.seat + 1) % this.sizes.length;
    this.roundIsOver = this.winner !== null || (this.finisher !== null && (!this.lastTurn || this.seat === this.finisher));
    return held;
  }

  nextRound() {
    this.deal(this.finisher);
  }

  isWild(card) {
    return this.wilds.includes(card.slice(0, -1));
  }

  /** The slots of the player to move that take this card. */
  placesFor(card) {
    const slots = this.layouts[this.seat];
    const takes = ({ card: lying, faceUp }, at) => {
      if (!this.isWild(card)) return at === slotOf(card) && (!faceUp || (this.isWild(lying) && !this.locked));
      return !faceUp && (!this.corners || !card.startsWith("K") || CORNERS.includes(at));
    };
    return isFull(slots) ? [] : [...slots.keys()].filter((at) => takes(slots[at], at));
  }

  place(at) {
    const slots = this.layouts[this.seat];
    [slots[at], this.hand] = [{ card: this.hand, faceUp: true }, slots[at].card];
    if (!isFull(slots)) return;
    this.finisher ??= this.seat;
    if (--this.sizes[this.seat] === 0) this.winner = this.seat;
  }

  shuffled(cards) {
    const result = [...cards];
    for (let at = result.length - 1; at > 0; at--) {
      const other = Math.floor(this.random() * (at + 1));
      [result[at], result[other]] = [result[other], result[at]];
    }
    return result;
  }
}
