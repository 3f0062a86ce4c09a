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

export async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`/api/${path}`, body ? post : {}).catch(() => {
    throw new Error("The table does not answer. Is the hearts command still running?");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.error ?? `The table failed (${response.status}).`), { status: response.status });
}

export function onKeys(actions) {
  document.addEventListener("keydown", (event) => {
    const action = actions[event.key.length === 1 ? event.key.toLowerCase() : event.key];
    const elsewhere = event.target.closest("input, select") || document.querySelector("dialog[open]");
    if (!action || elsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

export const percent = (chance) => (chance > 0 && chance < 0.005 ? "<1%" : `${Math.round(chance * 100)}%`);
export const signed = (number) => String(number).replace("-", "−");

export function headline(game, frame) {
  const hand = game.episode === "game" ? `hand ${frame.hand_number}, to ${game.target_score}` : "one hand";
  return `${game.variant.replace("_", " ")} · ${hand}`;
}

export function scoreSheet(game) {
  const lowest = game.sheet.length > 0 ? Math.min(...game.totals) : null;
  const line = (tag, label, texts) => [label, ...texts].map((text) => make(tag, "", text));
  const names = line("th", "Hand", game.names);
  const hands = game.sheet.map(({ scores, shooter }, number) =>
    line("td", number + 1, scores.map((score, seat) => (seat === shooter ? "☾ " : "") + signed(score))));
  const totals = line("th", "Total", game.totals.map(signed));
  game.totals.forEach((total, seat) => totals[seat + 1].classList.toggle("lowest", total === lowest));
  const part = (tag, lines) => make(tag, "", ...lines.map((cells) => make("tr", "", ...cells)));
  if (game.names.length * 80 < innerWidth - 40) {
    return make("table", "", part("thead", [names]), part("tbody", hands), part("tfoot", [totals]));
  }
  // Too many names for a row: turn the sheet on its side, with the latest hand nearest.
  const [head, ...body] = names.map((_, place) => [names, totals, ...hands.toReversed()].map((cells) => cells[place]));
  head[0].textContent = "";
  return make("table", "sideways", part("thead", [head]), part("tbody", body));
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
}
