// The page keeps its own copy of the finished hands, so Save gives the game on screen whatever the server has done since.

import { closeDialogs, make, request, warn } from "./page.js";

let copy = {};

const fetchHands = async ({ version }) => (await request(`saved?${new URLSearchParams({ version })}`)).blob();

// The same for any two states of one game.
export const gameOf = ({ version }) => version.slice(0, version.lastIndexOf("."));

// Gives the function that saves this state of the game.
export function saverOf(game) {
  const key = `${gameOf(game)} ${game.sheet.length} ${game.failure}`;
  if (key !== copy.key) copy = { key, hands: game.can_save ? fetchHands(game).catch(() => null) : null };
  const { hands } = copy;
  return async () => {
    try {
      const href = URL.createObjectURL((await hands) ?? (await fetchHands(game)));
      Object.assign(make("a"), { href, download: "hearts.jsonl" }).click();
    } catch (error) {
      closeDialogs();
      warn(`Nothing was saved. ${error.message}`);
    }
  };
}
