// A person's game. The server holds it, and answers each move with the frames that lead to the person's next one.

import { actionName, smallCard } from "./cards.js";
import { Felt } from "./felt.js";
import { ask, button, byId, headline, make, onKeys, percent, scoreSheet } from "./page.js";

const PACES = { slow: 1000, normal: 600, fast: 220 };
const felt = new Felt(byId("felt"), chooseCard);
const picked = new Set();
let game, frame, hint;
let busy = true;

const pause = (beats) => new Promise((wake) => setTimeout(wake, beats * PACES[byId("pace").value]));
const myTurn = () => !busy && !game.failure && frame.turn === 0;
const does = (seat, verb) => `${game.names[seat]} ${verb}${seat === 0 ? "" : "s"}`;

function prompt(text, ...buttons) {
  byId("status").textContent = text;
  byId("choices").replaceChildren(...buttons);
}

function warn(text = "") {
  byId("warning").textContent = text;
}

function draw(gathering = false) {
  const badges = Object.fromEntries([
    ...(hint?.actions ?? []).map((code) => [code, "hint"]),
    ...Object.entries(hint?.chances ?? {}).map(([code, chance]) => [code, percent(chance)]),
  ]);
  felt.show(game, frame, { gathering, active: myTurn(), picked, hinted: hint?.actions, badges });
  byId("headline").textContent = headline(game, frame);
  byId("values").textContent = game.card_values;
  const facts = [
    ...frame.facts,
    frame.leftovers.length > 0 && `Leftovers: ${frame.leftovers.map(actionName).join(" ")}`,
    frame.hand_number === 1 && !frame.last_trick && game.note,
  ];
  byId("facts").replaceChildren(...facts.filter(Boolean).map((fact) => make("span", "fact", fact)));
  byId("hint").disabled = !myTurn();
  byId("last").disabled = !frame.last_trick;
  byId("save").disabled = !game.can_save;
  document.body.dataset.stage = busy ? "busy" : game.failure ? "halted" : frame.phase;
}

function offerChoices() {
  if (game.failure) {
    warn(game.failure);
    prompt("The game cannot go on.", button("Save it", save, "primary"), button("New game", openNewGame));
  } else if (frame.phase === "done") {
    prompt(game.result ?? "The hand is over.", goOnButton());
  } else if (frame.phase === "moon") {
    const choice = (code, label) => button(label, () => act([code]), hint?.actions[0] === code ? "primary hinted" : "primary");
    prompt("You shot the moon!", choice("add", `+${game.moon_points} to the others`),
      choice("subtract", `−${game.moon_points} for me`));
  } else if (frame.phase === "pass") {
    const send = button(`Pass ${picked.size}/${game.pass_count}`, pass, "primary");
    send.disabled = picked.size !== game.pass_count;
    prompt(`Pick ${game.pass_count} to pass to ${game.names[frame.pass_offset]}`, send);
  } else {
    prompt(frame.trick.length ? "Your turn" : "Your lead");
  }
}

const goOnButton = () => game.result
  ? button("New game", openNewGame, "primary")
  : button("Next hand", () => send("deal", {}), "primary");

async function playOut(frames) {
  for (const next of frames) {
    const before = frame;
    frame = next;
    const played = frame.plays_made > before.plays_made;
    const gathering = played && frame.trick.length === 0;
    draw(gathering);
    if (gathering) {
      const { taker } = frame.last_trick;
      prompt(taker === null ? "All cancelled: the cards wait for the next trick" : `${does(taker, "take")} the trick`);
      await pause(2);
      draw();
      await pause(0.7);
    } else if (before.phase === "pass" && frame.phase === "play" && frame.seats[0].received.length) {
      prompt(`You receive ${frame.seats[0].received.map(actionName).join(" ")}`);
      await pause(frame.turn === 0 ? 1 : 2.5);
    } else if (frame.turn !== 0 && frame.turn !== null) {
      prompt(frame.phase === "moon" ? `${game.names[frame.turn]} shot the moon!` : "");
      await pause(frame.phase === "moon" ? 3 : 1);
    }
  }
}

function settle(state) {
  [game, frame, hint, busy] = [state, state.frame, null, false];
  const kept = JSON.parse(sessionStorage.getItem("picked"));
  warn(game.warning);
  picked.clear();
  if (kept?.version === game.version) kept.keys.forEach((key) => picked.add(key));
  draw();
  offerChoices();
  if (frame.phase === "done") openScores();
  else if (frame.phase === "moon") byId("choices").firstChild.focus();
}

async function send(path, body) {
  if (busy) return;
  busy = true;
  document.body.dataset.stage = "busy";
  warn();
  closeDialogs();
  try {
    const { frames, ...state } = await ask(path, { ...body, version: game.version });
    hint = null;
    picked.clear();
    if (path === "new") game = state;
    prompt("");
    await playOut(frames);
    settle(state);
  } catch (error) {
    busy = false;
    draw();
    if (error.status === 409) settle(await ask("game"));
    warn(error.message);
  }
}

const act = (actions) => send("act", { actions });

function chooseCard(card) {
  if (!myTurn()) return;
  if (frame.phase !== "pass") return act([card.dataset.card]);
  if (!picked.delete(card.dataset.key) && picked.size < game.pass_count) picked.add(card.dataset.key);
  sessionStorage.setItem("picked", JSON.stringify({ version: game.version, keys: [...picked] }));
  draw();
  offerChoices();
}

function pass() {
  if (!myTurn() || frame.phase !== "pass" || picked.size !== game.pass_count) return;
  act([...picked].map((key) => felt.cards.get(key).dataset.card));
}

async function showHint() {
  if (!myTurn()) return;
  const { version } = game;
  try {
    const answer = await ask("hint", { version });
    if (busy || version !== game.version) return;
    hint = answer;
    draw();
    offerChoices();
    byId("status").textContent = `${hint.agent} suggests ${hint.actions.map(actionName).join(" ")}`;
    if (frame.phase === "play") felt.held.find((card) => card.classList.contains("hinted")).focus();
  } catch (error) {
    warn(error.message);
  }
}

function moveFocus(step) {
  const choices = [...felt.held.filter((card) => card.tabIndex === 0), ...byId("choices").querySelectorAll(":enabled")];
  const place = choices.indexOf(document.activeElement);
  choices.at(place < 0 ? Math.min(step, 0) : (place + step) % choices.length)?.focus();
}

function closeDialogs() {
  document.querySelectorAll("dialog[open]").forEach((dialog) => dialog.close());
}

function openDialog(id) {
  closeDialogs();
  byId(id).showModal();
}

function openScores() {
  const over = !busy && frame.phase === "done";
  const last = game.sheet.at(-1);
  const notes = over ? [
    last.shooter !== null && `${game.names[last.shooter]} shot the moon.`,
    last.leftovers.length > 0 && `The leftovers were ${last.leftovers.map(actionName).join(" ")}.`,
  ] : [];
  byId("scores-title").textContent = (over && game.result) || "Scores";
  byId("scores-note").textContent = notes.filter(Boolean).join(" ");
  byId("sheet").replaceChildren(scoreSheet(game));
  byId("scores-choices").replaceChildren(...(over ? [button("Save", save), goOnButton()] : []));
  openDialog("scores-dialog");
  byId("sheet").scrollTop = byId("sheet").querySelector("tfoot") ? byId("sheet").scrollHeight : 0;
  byId("scores-choices").lastChild?.focus();
}

function openLastTrick() {
  if (!frame.last_trick) return;
  const { plays, taker } = frame.last_trick;
  byId("last-cards").replaceChildren(...plays.map(([seat, code]) =>
    make("figure", seat === taker ? "taker" : "", smallCard(code), make("figcaption", "", game.names[seat]))));
  byId("last-note").textContent = taker === null ? "Nobody took it." : `${game.names[taker]} took it.`;
  openDialog("last-dialog");
}

function offerTableSizes() {
  const sizes = game.variants[byId("variant").value];
  byId("players").replaceChildren(...sizes.map((size) => new Option(size, size, false, size === game.names.length)));
}

function openNewGame() {
  byId("variant").replaceChildren(...Object.keys(game.variants).map((name) =>
    new Option(name.replace("_", " "), name, false, name === game.variant)));
  byId("target").value = game.target_score;
  offerTableSizes();
  openDialog("new-dialog");
}

function save() {
  if (game.can_save) Object.assign(make("a"), { href: "/api/saved", download: "hearts.jsonl" }).click();
}

async function startNewGame(event) {
  event.preventDefault();
  while (busy) await pause(0.2);
  const number = (id) => Number(byId(id).value);
  send("new", { variant: byId("variant").value, players: number("players"), target_score: number("target") });
}

try {
  byId("pace").value = localStorage.getItem("pace") ?? "normal";
  settle(await ask("game"));
  const tools = { hint: showHint, last: openLastTrick, scores: openScores, save, new: openNewGame };
  for (const [id, action] of Object.entries(tools)) byId(id).addEventListener("click", action);
  byId("help").addEventListener("click", () => openDialog("help-dialog"));
  byId("pace").addEventListener("change", () => localStorage.setItem("pace", byId("pace").value));
  byId("variant").addEventListener("change", offerTableSizes);
  byId("new-form").addEventListener("submit", startNewGame);
  onKeys({
    ArrowLeft: () => moveFocus(-1), ArrowRight: () => moveFocus(1), p: pass, h: showHint, l: openLastTrick,
    s: openScores, d: save, n: openNewGame, "?": () => openDialog("help-dialog"),
  });
} catch (error) {
  warn(error.message);
}
