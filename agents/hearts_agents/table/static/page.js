// What both pages need. Text from the server reaches the page only as text nodes.

export const byId = (id) => document.getElementById(id);

export function make(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

export function button(label, action, className = "") {
  const element = make("button", className, label);
  element.type = "button";
  element.addEventListener("click", action);
  return element;
}

export const link = (label, href, className = "") => Object.assign(make("a", className, label), { href });

export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, body ? post : {}).catch(() => {
    throw new Error("The table does not answer. Is the hearts command still running?");
  });
  if (response.ok) return response.json();
  const { error = `The table failed (${response.status}).` } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error), { status: response.status });
}

// Without text, it takes the warning away.
export function warn(text = "", ...buttons) {
  byId("warning").textContent = text.replace(/^there is/, "There is");
  byId("remedies").replaceChildren(...buttons);
}

export function showFacts(facts) {
  byId("facts").querySelectorAll("span").forEach((fact) => fact.remove());
  byId("facts").append(...facts.filter(Boolean).map((fact) => make("span", "fact", fact)));
}

// `actionFor(key, event)` gives what a key does just now, if anything. A dialog lets only its `data-keys` through.
export function onKeys(actionFor) {
  const press = (event) => {
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const dialog = document.querySelector("dialog[open]");
    if (event.ctrlKey || event.metaKey || event.altKey || (dialog && !dialog.dataset.keys?.includes(key))) return;
    const action = key === "Escape" ? warn : actionFor(key, event);
    if (!action) return;
    event.preventDefault();
    action();
  };
  const early = window.earlyKeys;
  window.earlyKeys = null;
  early.forEach(press);
  document.addEventListener("keydown", press);
}

// A select cuts a long name short, so its `.picker` shows the whole of it.
export function showChosen(select) {
  select.previousElementSibling.textContent = select.selectedOptions[0]?.textContent ?? "";
}

export function closeDialogs() {
  document.querySelectorAll("dialog[open]").forEach((dialog) => dialog.close());
}

export function openDialog(id) {
  closeDialogs();
  byId(id).showModal();
}

export const percent = (chance) => (chance > 0 && chance < 0.005 ? "<1%" : `${Math.round(chance * 100)}%`);
export const signed = (number) => String(number).replaceAll("-", "−");
export const withSign = (number) => (number > 0 ? `+${number}` : signed(number));
export const tenths = (number) => signed(Number(number.toFixed(1)).toFixed(1));
export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const pointsClass = (points) => (points > 0 ? "taken" : points < 0 ? "bonus" : "");

export function headline(game, frame) {
  const hand = game.episode === "game" ? `hand ${frame.hand_number}, to ${game.target_score}` : "one hand";
  const changed = game.house_rules.length > 0 && game.variant !== "custom rules";
  return `${game.variant.replaceAll("_", " ")}${changed ? " with house rules" : ""} · ${hand}`;
}

export const teamOf = (game, seat) => game.teams.find(({ seats }) => seats.includes(seat));
export const moonSign = ({ sun }) => (sun ? "☀\ufe0e" : "☾");

export function showRules(game) {
  byId("rules").replaceChildren(...[...game.rules, signed(game.card_values)].map((rule) => make("li", "", rule)));
}

byId("dismiss").addEventListener("click", () => warn());
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
}
