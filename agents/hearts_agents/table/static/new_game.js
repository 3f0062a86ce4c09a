// The New dialog.

import { ask, byId, openDialog } from "./page.js";

const NAMED = ""; // The choice of the command line's agents.
let menu, game;

const number = (id) => Number(byId(id).value);

export async function loadMenu() {
  menu = await ask("menu");
}

export function openNewGame(present) {
  game = present;
  byId("variant").replaceChildren(...Object.keys(menu.variants).map((name) =>
    new Option(name.replace("_", " "), name, false, name === game.variant)));
  byId("target").value = game.target_score;
  offerTableSizes(game.built_in ?? (menu.named.length ? NAMED : "expert"));
  openDialog("new-dialog");
}

function offerTableSizes(opponent) {
  const { description, opponents } = menu.variants[byId("variant").value];
  byId("variant-note").textContent = description;
  byId("players").replaceChildren(...Object.keys(opponents).map((size) =>
    new Option(size, size, false, Number(size) === game.names.length)));
  offerOpponents(opponent);
}

function offerOpponents(wanted) {
  const able = menu.variants[byId("variant").value].opponents[byId("players").value];
  const options = menu.opponents.map(({ name, level }) => {
    const option = new Option(`${level}: ${name}${able.includes(name) ? "" : " (not for these rules)"}`, name);
    return Object.assign(option, { disabled: !able.includes(name) });
  });
  if (menu.named.length) options.unshift(new Option(`As named: ${menu.named.join(", ")}`, NAMED));
  byId("opponents").replaceChildren(...options);
  byId("opponents").value = wanted === NAMED || able.includes(wanted) ? wanted : able.includes("expert") ? "expert" : able.at(-1);
  describeOpponents();
}

function describeOpponents() {
  const chosen = menu.opponents.find(({ name }) => name === byId("opponents").value);
  byId("opponents-note").textContent = chosen?.description ?? "The agents from the command line.";
}

export function onNewGame(start) {
  byId("variant").addEventListener("change", () => offerTableSizes(byId("opponents").value));
  byId("players").addEventListener("change", () => offerOpponents(byId("opponents").value));
  byId("opponents").addEventListener("change", describeOpponents);
  byId("new-form").addEventListener("submit", (event) => {
    event.preventDefault();
    start({
      variant: byId("variant").value, players: number("players"), target_score: number("target"),
      opponents: byId("opponents").value || null,
    });
  });
}
