// What the replay page shows: one file, or one game at the table with its retries.

import { ask } from "./page.js";

export const file = {};
export const askFile = (path) => ask(`reviews/${file.id}/${path}`);
export const isTable = location.pathname !== "/";

export function handName({ game, hand }) {
  if (!isTable) return `Game ${game}${hand > 1 ? `, hand ${hand}` : ""}`;
  return `Hand ${hand}${game > 1 ? `, ${file.tries[game]?.toLowerCase() ?? "a retry"}` : ""}`;
}
