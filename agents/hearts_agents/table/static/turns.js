// Steps take their turn, so that one made while a hand is loading counts from that hand.

import { warn } from "./page.js";

let last = Promise.resolve();

export function inTurn(step) {
  last = last.then(step).catch((error) => warn(error.message));
}
