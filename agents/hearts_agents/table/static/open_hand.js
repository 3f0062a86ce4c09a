// One hand with every card open: moving through it, and asking for what the agents and the analysis say.

import { actionName } from "./cards.js";
import { drawAdvice, drawChoices, drawVerdict } from "./choices.js";
import { Felt } from "./felt.js";
import { drawHands, drawMistakes, drawSeatings, drawTricks, mistakesOf } from "./hand_panels.js";
import { ask, byId, headline, openDialog, showFacts, showRules, warn } from "./page.js";
import { openSheet } from "./sheet.js";
import { inTurn } from "./turns.js";

const NOBODY = -1;
const felt = new Felt(byId("felt"));
let file, hand, place, analysis, playing, addressTimer;
let recentAddresses = 0;
let seeking = null; // A jump to a mistake, made as soon as the analysis allows.

const isOpen = () => document.body.dataset.view === "hand";
const handPath = () => `games/${place.game}/hands/${place.hand}`;
const mover = () => (place.move < hand.actions.length ? hand.frames[place.move].turn : null);
const hasChoice = () => hand.choices[place.move]?.length > 1;

export function showHand(asked) {
  const usual = { game: 1, hand: 1, move: 0, agent: place?.agent ?? 0, second: place?.second ?? 1, seat: NOBODY };
  const given = (key) => (/^-?\d+$/.test(asked.get(key)) ? Number(asked.get(key)) : usual[key]);
  return go(Object.fromEntries(Object.keys(usual).map((key) => [key, given(key)])));
}

export function hideHand() {
  clearTimeout(addressTimer);
  if (playing) togglePlaying();
}

async function go(change) {
  const next = { ...place, ...change };
  seeking = null;
  if (next.game !== place?.game || next.hand !== place.hand) {
    try {
      const loaded = await ask(`games/${next.game}/hands/${next.hand}`);
      const { sheet } = next.game === place?.game ? hand : await ask(`games/${next.game}/sheet`);
      [hand, analysis] = [{ ...loaded, sheet }, { verdicts: loaded.names.map(() => null), seatings: [] }];
    } catch (error) {
      if (isOpen()) showPlace();
      throw error;
    }
    showRules(hand);
    const agents = () => [...hand.agents, ...hand.built_ins].map((name, index) => new Option(name, index));
    byId("agent").replaceChildren(...agents());
    byId("second").replaceChildren(...agents(), new Option("nobody", NOBODY));
    byId("seat").replaceChildren(new Option("everyone", NOBODY), ...hand.names.map((name, seat) => new Option(name, seat)));
  }
  const offered = (id) => [...byId(id).options].some(({ value }) => Number(value) === next[id]);
  place = {
    ...next, move: Math.max(0, Math.min(next.move, hand.actions.length)), agent: offered("agent") ? next.agent : 0,
    second: offered("second") ? next.second : NOBODY, seat: offered("seat") ? next.seat : NOBODY,
  };
  analysis.position = null;
  document.body.dataset.view = "hand";
  warn();
  showPlace();
  drawMove();
  drawAnalysis();
  for (const question of questions) question();
}

// Browsers refuse a flood of addresses, such as a held key makes.
function keepAddress() {
  clearTimeout(addressTimer);
  if (recentAddresses >= 15) return void (addressTimer = setTimeout(keepAddress, 100));
  recentAddresses++;
  setTimeout(() => recentAddresses--, 1000);
  history.replaceState(null, "", `#${new URLSearchParams(place)}`);
}

function showPlace() {
  keepAddress();
  byId("hand").max = hand.hand_count;
  byId("move").max = hand.actions.length;
  byId("hand-count").textContent = `of ${hand.hand_count}`;
  for (const [id, value] of Object.entries(place)) byId(id).value = value;
}

function drawMove() {
  const frame = hand.frames[place.move];
  felt.show(hand, frame, { gathering: frame.trick.length === 0 && frame.plays_made > 0 });
  byId("headline").textContent = headline(hand, frame);
  showFacts(frame.facts);
  byId("status").textContent = byId("status").title = describe(frame, hand.actions[place.move]);
  byId("retry").hidden = !(file.version && mover() === 0 && hasChoice());
  drawChoices(hand, place.move);
}

function describe(frame, action) {
  if (!action) {
    if (frame.phase !== "done") return "Play was broken off here.";
    return [hand.summary, (place.hand === hand.hand_count && hand.result) || "The hand is over."].join(" ").trim();
  }
  const name = hand.names[frame.turn];
  if (frame.phase === "moon") return `${name} shot the ${frame.moon.name}, and will ${action} ${frame.moon.points}`;
  const neighbour = hand.names[(frame.turn + frame.pass_offset) % hand.names.length];
  if (frame.phase === "pass") return `${name} will pass ${actionName(action)} to ${neighbour}`;
  return `${name} will ${frame.trick.length ? "play" : "lead"} ${actionName(action)}`;
}

function drawAnalysis() {
  const jump = (move) => inTurn(() => go({ move }));
  drawHands(hand, place.move, analysis);
  drawTricks(hand, place.move, analysis, jump);
  drawMistakes(hand, place, analysis, jump);
  drawSeatings(file, place, analysis.seatings);
  drawVerdict(hand, place.move, analysis);
}

// Asks about the present place, one request at a time: a slow agent must not use up the browser's connections.
// `question(isCurrent)` gives true to be asked again shortly.
function asking(question) {
  let busy = false;
  let timer;
  return async function again() {
    if (busy || !isOpen()) return;
    clearTimeout(timer);
    busy = true;
    const at = place;
    const more = await question(() => at === place && isOpen()).catch((error) => at === place && warn(error.message));
    busy = false;
    if (at !== place) again();
    else if (more) timer = setTimeout(again, 300);
  };
}

const adviceFrom = (column) => asking(async (isCurrent) => {
  if (mover() === null || place[column] === NOBODY) return;
  const advice = await ask(`${handPath()}/moves/${place.move}/advice?agent=${place[column]}`);
  if (isCurrent()) drawAdvice(column, advice);
});

const questions = [adviceFrom("agent"), adviceFrom("second"), asking(async (isCurrent) => {
  const seat = place.seat === NOBODY ? mover() ?? 0 : place.seat;
  const answer = await ask(`${handPath()}/analysis?seat=${seat}${hasChoice() ? `&move=${place.move}` : ""}`);
  if (!isCurrent()) return false;
  if (JSON.stringify(answer) !== JSON.stringify(analysis)) {
    analysis = answer;
    drawAnalysis();
    if (seeking) inTurn(() => seeking?.());
  }
  return answer.reading || answer.verdicts.includes(null) || (hasChoice() && !answer.position);
})];

async function seekMistake(direction, from = place.move) {
  const { ready, mistakes } = mistakesOf(analysis, place.seat);
  seeking = ready ? null : () => seekMistake(direction, from);
  if (!ready) return void (byId("mistakes-note").textContent = "Analysing, then jumping…");
  const found = direction > 0 ? mistakes.find(({ move }) => move > from) : mistakes.findLast(({ move }) => move < from);
  if (found) return go({ move: found.move });
  const next = place.hand + direction;
  if (next < 1 || next > hand.hand_count) {
    return warn(`There is no ${direction > 0 ? "later" : "earlier"} mistake in this ${hand.hand_count > 1 ? "game" : "hand"}.`);
  }
  await go({ hand: next, move: 0 });
  return seekMistake(direction, -direction * Infinity);
}

function step(moves) {
  if (moves < 0 && place.move === 0 && place.hand > 1) return go({ hand: place.hand - 1, move: Infinity });
  const atEnd = place.move === hand.actions.length && moves > 0;
  if (atEnd && place.hand < hand.hand_count) return go({ hand: place.hand + 1, move: 0 });
  if (atEnd && playing) togglePlaying();
  return go({ move: place.move + moves });
}

function togglePlaying() {
  playing = playing ? clearInterval(playing) : setInterval(() => inTurn(() => step(1)), 900);
  byId("run").textContent = playing ? "Pause" : "Play";
}

async function retry() {
  await ask("retry", { version: file.version, game: place.game, hand: place.hand, move: place.move }).catch((error) => {
    throw error.status === 409 ? new Error(`${error.message} Reload this page.`) : error;
  });
  location.assign("/");
}

const goToGame = (game) => go({ game, hand: 1, move: 0 });
const goToHand = (number) => go({ hand: number, move: 0 });
const KEYS = {
  ArrowLeft: () => step(-1), ArrowRight: () => step(1), p: togglePlaying, s: () => openSheet(hand),
  ArrowUp: () => step(-hand.names.length), ArrowDown: () => step(hand.names.length),
  Home: () => go({ move: 0 }), End: () => go({ move: Infinity }),
  PageUp: () => goToHand(place.hand - 1), PageDown: () => goToHand(place.hand + 1),
  "[": () => goToGame(place.game - 1), "]": () => goToGame(place.game + 1),
  n: () => seekMistake(1), b: () => seekMistake(-1), l: () => byId("to-list").click(), "?": () => openDialog("help-dialog"),
};

// The keys step through the hand whichever control has the focus, unless a number is being typed there.
export function handKey(key, { target }) {
  if (!KEYS[key] || target.dataset.typing) return null;
  return () => inTurn(() => isOpen() && KEYS[key]());
}

export function setUpHand(opened) {
  file = opened;
  byId("game").max = file.games;
  byId("game-count").textContent = `of ${file.games.toLocaleString("en")}`;
  const setting = (key) => (value) => go({ [key]: value });
  const fields = { game: goToGame, hand: goToHand, agent: setting("agent"), second: setting("second"), seat: setting("seat") };
  for (const [id, set] of Object.entries({ ...fields, move: setting("move") })) {
    byId(id).addEventListener(id === "move" ? "input" : "change", ({ target }) => {
      const value = parseInt(target.value, 10);
      inTurn(() => (Number.isNaN(value) ? showPlace() : set(value)));
    });
  }
  for (const box of [byId("game"), byId("hand")]) {
    box.addEventListener("input", () => (box.dataset.typing = "yes"));
    for (const done of ["change", "blur"]) box.addEventListener(done, () => delete box.dataset.typing);
    box.addEventListener("keydown", ({ key }) => key === "Enter" && delete box.dataset.typing);
  }
  const tools = { back: KEYS.ArrowLeft, forward: KEYS.ArrowRight, run: KEYS.p, scores: KEYS.s, help: KEYS["?"], retry };
  for (const [id, action] of Object.entries({ ...tools, "next-mistake": KEYS.n })) {
    byId(id).addEventListener("click", () => inTurn(action));
  }
}
