// One hand with every card open: moving through it, and asking for what the agents and the analysis say.

import { actionName } from "./cards.js";
import { drawAdvice, drawChoices, drawVerdict } from "./choices.js";
import { Felt } from "./felt.js";
import { askFile, file, isTable } from "./file.js";
import { addressOf, besideInList } from "./hand_list.js";
import { drawHands, drawMistakes, drawSeatings, drawTricks, mistakesOf } from "./hand_panels.js";
import { ask, byId, headline, openDialog, showChosen, showFacts, showRules, warn } from "./page.js";
import { openSheet } from "./sheet.js";
import { inTurn } from "./turns.js";

const NOBODY = -1;
// The mistakes shown are those of the player `whose`. If it has several seats, `seat` may pick one.
export const PLACE = ["game", "hand", "move", "agent", "second", "whose", "seat"];
const felt = new Felt(byId("felt"));
let hand, place, analysis, playing, addressTimer;
let recentAddresses = 0;
let seeking = null; // A jump to a mistake, made as soon as the analysis allows.

const isOpen = () => document.body.dataset.view === "hand";
const handPath = () => `games/${place.game}/hands/${place.hand}`;
const mover = () => (place.move < hand.actions.length ? hand.frames[place.move].turn : null);
const hasChoice = () => hand.choices[place.move]?.length > 1;
const seatsOf = (player) => [...hand.seated.keys()].filter((seat) => player === NOBODY || hand.seated[seat] === player);
const followedSeats = () => (place.seat === NOBODY ? seatsOf(place.whose) : [place.seat]);

export function showHand(asked) {
  const { agent = 0, second = 1, whose = NOBODY } = place ?? {};
  const usual = { game: 1, hand: 1, move: 0, agent, second, whose: "seat" in asked ? null : whose, seat: NOBODY };
  return go(Object.fromEntries(PLACE.map((key) => [key, /^-?\d+$/.test(asked[key]) ? Number(asked[key]) : usual[key]])));
}

export function hideHand() {
  clearTimeout(addressTimer);
  if (playing) togglePlaying();
}

export function forgetHand() {
  hideHand();
  place = seeking = null;
  document.body.dataset.view = "list";
}

export function showGameCount() {
  byId("game").max = file.games;
  byId("game-count").textContent = `of ${file.games.toLocaleString("en")}`;
}

async function load(next) {
  try {
    const loaded = await askFile(`games/${next.game}/hands/${next.hand}`);
    const known = next.game === place?.game && loaded.hand_count === hand.hand_count;
    const { sheet } = known ? hand : await askFile(`games/${next.game}/sheet`);
    [hand, analysis] = [{ ...loaded, sheet }, { verdicts: loaded.names.map(() => null), seatings: [] }];
  } catch (error) {
    if (isOpen()) showPlace();
    throw error;
  }
  showRules(hand);
  const agents = () => [...hand.agents, ...hand.built_ins].map((name, index) => new Option(name, index));
  byId("agent").replaceChildren(...agents());
  byId("second").replaceChildren(...agents(), new Option("nobody", NOBODY));
}

async function go(change) {
  const next = { ...place, ...change };
  if (!("game" in change) && hand.retry && next.hand !== place.hand) next.game = 1; // The other hands are the game's.
  seeking = null;
  if (next.game !== place?.game || next.hand !== place.hand) await load(next);
  const offered = (id) => [...byId(id).options].some(({ value }) => Number(value) === next[id]);
  const whose = [next.whose ?? hand.seated[next.seat]].find((player) => player in hand.players) ?? NOBODY;
  const oneOfSeveral = hand.seated[next.seat] === whose && seatsOf(whose).length > 1;
  place = {
    ...next, move: Math.max(0, Math.min(next.move, hand.actions.length)), agent: offered("agent") ? next.agent : 0,
    second: offered("second") ? next.second : NOBODY, whose, seat: oneOfSeveral ? next.seat : NOBODY,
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
  history.replaceState(null, "", addressOf(place));
}

function showPlace() {
  keepAddress();
  byId("hand").max = hand.hand_count;
  byId("move").max = hand.actions.length;
  byId("hand-count").textContent = `of ${hand.hand_count}`;
  const choice = (name, whose, seat = NOBODY) => new Option(name, [whose, seat]);
  const players = [...new Set([...hand.seated, place.whose])].filter((player) => player !== NOBODY);
  byId("whose").replaceChildren(choice("everyone", NOBODY), ...players.flatMap((player) => [
    choice(hand.players[player], player),
    ...(seatsOf(player).length > 1 ? seatsOf(player) : []).map((seat) => choice(hand.names[seat], player, seat)),
  ]));
  const { seat, ...shown } = { ...place, whose: [place.whose, place.seat] };
  for (const [id, value] of Object.entries(shown)) byId(id).value = value;
  document.querySelectorAll("#review .picker select").forEach(showChosen);
}

function drawMove() {
  const frame = hand.frames[place.move];
  felt.show(hand, frame, { gathering: frame.trick.length === 0 && frame.plays_made > 0 });
  byId("headline").textContent = headline(hand, frame);
  showFacts([hand.retry && "A retry: it does not count", ...frame.facts]);
  byId("status").textContent = byId("status").title = describe(frame, hand.actions[place.move]);
  byId("retry").hidden = !(isTable && mover() === 0 && hasChoice());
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
  drawMistakes(hand, place.move, followedSeats(), analysis, jump);
  drawSeatings(place, analysis.seatings);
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
  const advice = await askFile(`${handPath()}/moves/${place.move}/advice?agent=${place[column]}`);
  if (isCurrent()) drawAdvice(column, advice);
});

const questions = [adviceFrom("agent"), adviceFrom("second"), asking(async (isCurrent) => {
  const seat = (place.whose === NOBODY ? null : followedSeats().find((each) => !analysis.verdicts[each])) ?? mover() ?? 0;
  const answer = await askFile(`${handPath()}/analysis?seat=${seat}${hasChoice() ? `&move=${place.move}` : ""}`);
  if (!isCurrent()) return false;
  if (JSON.stringify(answer) !== JSON.stringify(analysis)) {
    analysis = answer;
    drawAnalysis();
    if (seeking) inTurn(() => seeking?.());
  }
  return answer.reading || answer.verdicts.includes(null) || (hasChoice() && !answer.position);
})];

async function seekMistake(direction, from = place.move) {
  const { ready, mistakes } = mistakesOf(analysis, followedSeats());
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
  if (byId("retry").hidden) return; // The second half of a double click.
  const branch = { game: file.id, retry: place.game - 1, hand: place.hand, move: place.move };
  location.assign(`/#${new URLSearchParams((await ask("retry", branch)).place)}`);
  byId("retry").hidden = true;
}

const goInList = async (direction) => showHand(await besideInList(place, direction));
const goToGame = (game) => isTable || go({ game, hand: 1, move: 0 });
const goToHand = (number) => go({ hand: number, move: 0 });
const KEYS = {
  ArrowLeft: () => step(-1), ArrowRight: () => step(1), p: togglePlaying, s: () => openSheet(hand),
  ArrowUp: () => step(-hand.names.length), ArrowDown: () => step(hand.names.length),
  Home: () => go({ move: 0 }), End: () => go({ move: Infinity }),
  PageUp: () => goToHand(place.hand - 1), PageDown: () => goToHand(place.hand + 1),
  "[": () => goToGame(place.game - 1), "]": () => goToGame(place.game + 1),
  j: () => goInList(1), k: () => goInList(-1),
  n: () => seekMistake(1), b: () => seekMistake(-1), l: () => byId("to-list").click(), "?": () => openDialog("help-dialog"),
};

// The keys step through the hand whichever control has the focus, unless a number is being typed there.
export function handKey(key, { target }) {
  if (!KEYS[key] || target.dataset.typing) return null;
  return () => inTurn(() => isOpen() && KEYS[key]());
}

export function setUpHand() {
  const setting = (key) => (value) => go({ [key]: value });
  const fields = { game: goToGame, hand: goToHand, agent: setting("agent"), second: setting("second") };
  byId("whose").addEventListener("change", ({ target }) => {
    const [whose, seat] = target.value.split(",").map(Number);
    inTurn(() => go({ whose, seat }));
  });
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
  for (const [id, action] of Object.entries({ ...tools, "next-mistake": KEYS.n, "next-listed": KEYS.j })) {
    byId(id).addEventListener("click", () => inTurn(action));
  }
}
