// A plain game of Trash for two: ten slots, jacks wild, and the winner of a round gets one slot fewer.
// It stands for your own game, and knows nothing of trash-env but `position()` and the numbers of the actions.

export const DRAW = 0;
export const TAKE = 1;
export const FIRST_SLOT = 2;

const RANKS = ["A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K"];
const PACK = RANKS.flatMap((rank) => [..."♠♥♣♦"].map((suit) => rank + suit));

export const slotOf = (card) => RANKS.indexOf(card.slice(0, -1));
const isWild = (card) => card.startsWith("J");

export class Game {
  sizes = [10, 10];
  winner = null;

  constructor(first = 0, random = Math.random) {
    this.random = random;
    this.deal(first);
  }

  deal(first) {
    this.stock = this.shuffled(PACK);
    this.layouts = this.sizes.map((size) => this.stock.splice(0, size).map((card) => ({ card, faceUp: false })));
    this.discards = [];
    this.reshuffled = false;
    this.first = this.seat = first;
    this.hand = this.finisher = null;
  }

  /** The visible table, as `advise` takes it. */
  position() {
    return {
      rules: "classic",
      layouts: this.layouts.map((slots) => slots.map(({ card, faceUp }) => (faceUp ? card : "?"))),
      to_move: this.seat,
      first: this.first,
      hand: this.hand,
      discards: this.discards,
      reshuffled_stock: this.reshuffled ? this.stock : [],
    };
  }

  legalActions() {
    if (this.finisher !== null) return [];
    if (this.hand) return this.layouts[this.seat].flatMap(({ faceUp }, slot) => (faceUp ? [] : FIRST_SLOT + slot));
    return this.discards.length && this.canUse(this.discards.at(-1)) ? [DRAW, TAKE] : [DRAW];
  }

  /** Make a legal move and all that it forces. Returns the cards that passed through the hand. */
  play(action) {
    if (action === DRAW && !this.stock.length) {
      [this.stock, this.discards, this.reshuffled] = [this.shuffled(this.discards), [], true];
    }
    if (action >= FIRST_SLOT) this.place(action - FIRST_SLOT);
    else this.hand = (action === TAKE ? this.discards : this.stock).pop();

    const held = [this.hand];
    while (this.finisher === null && this.canUse(this.hand)) {
      if (isWild(this.hand)) return held;
      this.place(slotOf(this.hand));
      held.push(this.hand);
    }
    this.discards.push(this.hand);
    this.hand = null;
    this.seat = 1 - this.seat;
    return held;
  }

  nextRound() {
    this.deal(this.finisher);
  }

  canUse(card) {
    const slot = this.layouts[this.seat][slotOf(card)];
    return isWild(card) || (slot !== undefined && (!slot.faceUp || isWild(slot.card)));
  }

  place(at) {
    const slots = this.layouts[this.seat];
    [slots[at], this.hand] = [{ card: this.hand, faceUp: true }, slots[at].card];
    if (slots.every(({ faceUp }) => faceUp)) {
      this.finisher = this.seat;
      if (--this.sizes[this.seat] === 0) this.winner = this.seat;
    }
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
