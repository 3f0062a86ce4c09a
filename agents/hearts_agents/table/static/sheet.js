// The score sheet.

import { byId, make, openDialog, signed } from "./page.js";

const line = (tag, label, texts) => [label, ...texts].map((text) => Object.assign(make(tag, "", text), { title: text }));
const part = (tag, lines) => make(tag, "", ...lines.map((cells) => make("tr", "", ...cells)));

// The cells of its first row, of each hand, and of its last row.
function cells(game) {
  const names = line("th", game.retry ? "" : "Hand", game.names);
  const hands = game.sheet.map(({ scores, shooter }, number) => line("td", game.retry ? "This try" : number + 1,
    scores.map((score, seat) => (seat === shooter ? "☾ " : "") + signed(score))));
  if (game.retry) return [names, [line("td", "First try", game.retry.scores.map(signed)), ...hands], []];
  const lowest = game.sheet.length > 0 ? Math.min(...game.totals) : null;
  const totals = line("th", "Total", game.totals.map(signed));
  game.totals.forEach((total, seat) => totals[seat + 1].classList.toggle("lowest", total === lowest));
  return [names, hands, [totals]];
}

export function openSheet(game) {
  const sheet = byId("sheet");
  const [names, hands, totals] = cells(game);
  sheet.replaceChildren(make("table", "", part("thead", [names]), part("tbody", hands), part("tfoot", totals)));
  openDialog("scores-dialog");
  sheet.scrollTop = sheet.scrollHeight;
  if (sheet.scrollWidth <= sheet.clientWidth) return;
  // Too many names for a row: turn the sheet on its side, with the latest hand nearest.
  const [head, ...body] = names.map((_, place) => [names, ...totals, ...hands.toReversed()].map((row) => row[place]));
  head[0].textContent = "";
  if (!game.retry) head[2]?.prepend("Hand ");
  sheet.replaceChildren(make("table", "sideways", part("thead", [head]), part("tbody", body)));
  sheet.scrollTop = 0;
}
