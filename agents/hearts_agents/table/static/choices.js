// The choices at one move: what each is worth, and how likely two agents are to make it. Equal cards share a row.

import { actionName, chip } from "./cards.js";
import { byId, counted, make, percent, tenths } from "./page.js";

const rows = () => [...byId("choice-rows").rows];
const anyOf = (codes) => new Intl.ListFormat("en-GB", { type: "disjunction" }).format(codes.map(actionName));
const forRow = (row, choices) => choices.find(({ actions }) => actions.includes(row.dataset.action));

export function drawChoices(hand, move) {
  const [choices = [], played] = [hand.choices[move], hand.actions[move]];
  byId("choice-table").hidden = choices.length === 0;
  byId("choice-rows").replaceChildren(...choices.map((equals) => {
    const cards = make("td", "", ...equals.map((code) => chip(code)), equals.includes(played) && make("small", "", "played"));
    const row = make("tr", equals.includes(played) ? "played" : "", cards,
      make("td", "margin"), make("td", "win"), make("td", "agent"), make("td", "second"));
    row.dataset.action = equals[0];
    return row;
  }));
}

export function drawAdvice(column, { groups, choice, draws }) {
  for (const row of rows()) {
    const { actions, chance } = forRow(row, groups);
    const chosen = !draws && actions.includes(choice);
    const meter = make("span", chosen ? "meter chosen" : "meter", chosen && "★ ", percent(chance));
    meter.style.setProperty("--chance", chance);
    if (chosen) meter.title = `It would choose ${actionName(choice)}`;
    row.querySelector(`.${column}`).replaceChildren(meter);
  }
}

export function lossOf({ lost, ci95, win_chance_lost: winChance = null }) {
  return winChance === null ? `${tenths(lost)} ± ${tenths(ci95)}` : `${percent(winChance)} of the game`;
}

function verdictOn(hand, move, { verdicts, position }) {
  if (move === hand.actions.length) return hand.summary ?? "";
  if (hand.choices[move].length === 1) return "No choice to make.";
  const verdict = verdicts[hand.frames[move].turn];
  if (!verdict?.moves) return verdict?.failure ?? "Analysing…";
  const review = verdict.moves.find((each) => each.move === move);
  const tops = [review.best, position?.choices?.[0].actions ?? []].every((best) => best.includes(review.action));
  if (!review.mistake) return tops ? "No better move was found." : "No clear mistake.";
  return make("b", "mistake", `A mistake: ${anyOf(review.best)} is better, by ${lossOf(review)}.`);
}

export function drawVerdict(hand, move, analysis) {
  const { choices = [], policy, deals, failure } = analysis.position ?? {};
  byId("verdict-text").replaceChildren(verdictOn(hand, move, analysis));
  byId("choice-table").classList.toggle("in-a-game", hand.episode === "game");
  const method = policy && `${policy} played each choice out in ${counted(deals, "deal")}.`;
  byId("note").textContent = failure ?? method ?? "";
  for (const row of rows()) {
    const choice = forRow(row, choices);
    row.classList.toggle("best", Boolean(choice) && choice === choices[0]);
    if (!choice) continue;
    row.querySelector(".margin").replaceChildren(tenths(choice.margin), make("small", "", ` ± ${tenths(choice.ci95)}`));
    row.querySelector(".margin").title = `${tenths(choice.behind)} ± ${tenths(choice.behind_ci95)} behind the best`;
    row.querySelector(".win").textContent = choice.win_chance === null ? "" : percent(choice.win_chance);
  }
}
