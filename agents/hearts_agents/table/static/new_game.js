// The New dialog.

import { ask, byId, closeDialogs, make, openDialog } from "./page.js";

const NAMED = ""; // The choice of the command line's agents.
let menu, game, variant;

const number = (id) => Number(byId(id).value);
const ticked = () => [...byId("switches").querySelectorAll(":checked")].map(({ value }) => value);

// The menu is asked for each time, since the command may have been started again with other flags.
export async function openNewGame(present) {
  [game, menu] = [present, await ask("menu")];
  const usual = game.variant in menu.variants ? game.variant : menu.first;
  variant = menu.variants[usual];
  byId("variant").replaceChildren(...Object.keys(menu.variants).map((name) =>
    new Option(name.replaceAll("_", " "), name, false, name === usual)));
  byId("target").value = game.target_score;
  byId("house-rules").open = game.house_rules.length > 0;
  offerVariant(game.house_rules, game.built_in ?? (menu.named.length ? NAMED : "expert"), game.built_in_partner ?? NAMED);
  openDialog("new-dialog");
}

function offerVariant(houseRules, opponent, partner) {
  const before = variant;
  variant = menu.variants[byId("variant").value];
  if (variant.target_score !== before.target_score) byId("target").value = variant.target_score;
  byId("variant-note").textContent = variant.description;
  byId("players").replaceChildren(...variant.sizes.map((size) => new Option(size, size, false, size === game.names.length)));
  byId("partner-row").hidden = !variant.has_teams;
  byId("switches").replaceChildren(...Object.entries(variant.house_rules).map(([value, words]) =>
    make("label", "", Object.assign(make("input"), { type: "checkbox", value, checked: houseRules.includes(value) }), words)));
  offerAgents(opponent, partner);
}

function offerAgents(opponent, partner) {
  for (const [id, wanted, named] of [["opponents", opponent, menu.named], ["partner", partner, menu.named_partner]]) {
    const options = menu.opponents.map(({ name, level }) => new Option(`${level}: ${name}`, name));
    if (named.length) options.unshift(new Option(`As named: ${named.join(", ")}`, NAMED));
    else if (id === "partner") options.unshift(new Option("As the opponents", NAMED));
    byId(id).replaceChildren(...options);
    byId(id).value = options.some(({ value }) => value === wanted) ? wanted : "expert";
  }
  describeOpponents();
}

function describeOpponents() {
  const chosen = menu.opponents.find(({ name }) => name === byId("opponents").value);
  byId("opponents-note").textContent = chosen?.description ?? `From the command line: ${menu.named.join(", ")}.`;
}

export function onNewGame(start) {
  byId("variant").addEventListener("change", () => offerVariant(ticked(), byId("opponents").value, byId("partner").value));
  byId("opponents").addEventListener("change", describeOpponents);
  byId("new-form").addEventListener("submit", (event) => {
    event.preventDefault();
    closeDialogs(); // At once, so that it cannot be sent twice.
    start({
      variant: byId("variant").value, players: number("players"), target_score: number("target"), house_rules: ticked(),
      opponents: byId("opponents").value || null, partner: (variant.has_teams && byId("partner").value) || null,
    });
  });
}
