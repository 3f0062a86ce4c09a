// The score sheet.

import { byId, make, moonSign, openDialog, signed } from "./page.js";

let shown;

const cell = (tag, text, note) => Object.assign(make(tag, "", text, note && make("small", "", note)), { title: text });
const part = (tag, lines) => make(tag, "", ...lines.map((cells) => make("tr", "", ...cells)));

// The cells of its first row, of each hand, and of its last row.
function cells(game) {
  // Partners have one score, so a team has one column.
  const sides = game.teams.length ? game.teams : game.names.map((name, seat) => ({ name, seats: [seat] }));
  const members = (seats) => seats.length > 1 && seats.map((seat) => game.names[seat]).join(", ");
  const names = [cell("th", game.retry ? "" : "Hand"), ...sides.map(({ name, seats }) => cell("th", name, members(seats)))];
  const line = (tag, label, hand) => [cell(tag, label), ...sides.map(({ seats }) => cell(tag,
    (seats.includes(hand.shooter) ? `${moonSign(hand)} ` : "") + signed(hand.scores[seats[0]]),
    hand.landings?.[seats[0]]?.map(signed).join(" → ")))];
  if (game.retry) return [names, game.retry.tries.map((hand) => line("td", hand.name, hand)), []];
  const hands = game.sheet.map((hand, number) => line("td", number + 1, hand));
  const lowest = game.sheet.length > 0 ? Math.min(...game.totals) : null;
  const totals = line("th", "Total", { scores: game.totals });
  sides.forEach(({ seats }, side) => totals[side + 1].classList.toggle("lowest", game.totals[seats[0]] === lowest));
  return [names, hands, [totals]];
}

export function openSheet(game, result = null) {
  shown = game;
  byId("scores-title").textContent = game.retry ? `Your tries of hand ${game.retry.hand}` : result ?? "Scores";
  openDialog("scores-dialog");
  drawSheet(game);
}

function drawSheet(game) {
  const sheet = byId("sheet");
  const [names, hands, totals] = cells(game);
  sheet.replaceChildren(make("table", "", part("thead", [names]), part("tbody", hands), part("tfoot", totals)));
  sheet.scrollTop = sheet.scrollHeight;
  if (sheet.scrollWidth <= sheet.clientWidth) return;
  // Too many names for a row: turn the sheet on its side, with the latest hand nearest.
  const [head, ...body] = names.map((_, place) => [names, ...totals, ...hands.toReversed()].map((row) => row[place]));
  head[0].textContent = "";
  if (!game.retry) head[2]?.prepend("Hand ");
  sheet.replaceChildren(make("table", "sideways", part("thead", [head]), part("tbody", body)));
  sheet.scrollTop = 0;
}

addEventListener("resize", () => byId("scores-dialog").open && drawSheet(shown)); // As when a phone is turned.
