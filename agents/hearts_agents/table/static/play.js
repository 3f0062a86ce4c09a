// A person's game, or a retry of one of its hands. The address names it, and so does every request.
// The server answers each move with the frames that lead to the person's next one.

import { actionNames, isCancelled, smallCard } from "./cards.js";
import { Felt } from "./felt.js";
import { openGames } from "./games.js";
import { onNewGame, openNewGame } from "./new_game.js";
import {
  ask, button, byId, closeDialogs, headline, make, onKeys, openDialog, percent, showFacts, showRules, warn,
} from "./page.js";
import { openSheet } from "./sheet.js";

const PACES = { slow: 1000, normal: 600, fast: 220 };
const NO_PASS = "No pass in this hand.";
const felt = new Felt(byId("felt"), chooseCard);
const picked = new Set();
let game, frame, hint;
let busy = true;

const pause = (beats) => new Promise((wake) => setTimeout(wake, beats * PACES[byId("pace").value]));
const myTurn = () => !busy && !game.failure && frame.turn === 0;
const hasNoPass = () => !frame.pass_offset || !game.pass_count;
const turn = () => ({ ...game.place, version: game.version });
const received = () => `You receive ${actionNames(frame.seats[0].received)}.`;
const offerNewGame = () => openNewGame(game).catch(explain);
const offerGames = (offering) => openGames(game.place.game, (id) => sitAt({ game: id }), offering).catch(explain);
const leaveRetry = () => sitAt({ game: game.place.game });

function prompt(text, ...buttons) {
  byId("status").textContent = text;
  byId("choices").replaceChildren(...buttons);
}

// Equal cards are one move: the one suggested, or else the highest, bears its probability.
function hintBadges() {
  const likely = hint.groups.flatMap(({ actions, chance }) => {
    const bearer = actions.find((code) => hint.actions.includes(code)) ?? actions.at(-1);
    return actions.map((code) => [code, code === bearer ? percent(chance) : "="]);
  });
  return Object.fromEntries([...hint.actions.map((code) => [code, "hint"]), ...likely]);
}

function draw(gathering = false) {
  const badges = hint && hintBadges();
  felt.show(game, frame, { gathering, active: myTurn(), picked, hinted: hint?.actions, badges });
  byId("headline").textContent = headline(game, frame);
  showFacts([
    game.retry && `A retry of ${actionNames(game.retry.undone)}: it does not count`,
    ...frame.facts,
    frame.leftovers.length > 0 && `${game.has_kitty ? "Kitty" : "Leftovers"}: ${actionNames(frame.leftovers)}`,
  ]);
  byId("leave-retry").hidden = !game.retry;
  byId("review").disabled = !game.sheet.length && !game.retry;
  byId("hint").disabled = !myTurn();
  byId("last").disabled = !frame.last_trick;
  byId("save").disabled = !game.download;
  document.body.dataset.stage = busy ? "busy" : game.failure ? "halted" : frame.phase;
}

function offerChoices() {
  if (game.failure) {
    warn(game.failure);
    if (game.retry) prompt("The retry cannot go on.", goOnButton());
    else prompt("The game cannot go on.", button("Save it", save, "primary"), button("New game", offerNewGame));
  } else if (frame.phase === "done") {
    prompt(game.result ?? "The hand is over.", button("Review", review), goOnButton());
  } else if (frame.phase === "moon") {
    const choice = (code, label) => button(label, () => act([code]), hint?.actions[0] === code ? "primary hinted" : "primary");
    prompt(`You shot the ${frame.moon.name}!`, choice("add", `+${frame.moon.points} to the others`),
      choice("subtract", `−${frame.moon.points} for ${game.teams.length ? "us" : "me"}`));
  } else if (frame.phase === "pass") {
    const send = button(`Pass ${picked.size}/${game.pass_count}`, pass, "primary");
    send.disabled = picked.size !== game.pass_count;
    prompt(`Pick ${game.pass_count} to pass to ${game.names[frame.pass_offset]}`, send);
  } else {
    const news = hasNoPass() ? !frame.last_trick && NO_PASS : frame.plays_made === 0 && received();
    prompt([news, frame.trick.length ? "Your turn" : "Your lead"].filter(Boolean).join(" "));
  }
}

function goOnButton() {
  if (game.retry) return button("Back to the game", leaveRetry, "primary");
  return game.result ? button("New game", offerNewGame, "primary") : button("Next hand", () => send("deal", turn()), "primary");
}

// The page has its own copy of the finished hands, so this needs no server.
function save() {
  if (!game.download) return explain(new Error("No hand is finished yet."));
  const href = URL.createObjectURL(new Blob([game.download], { type: "application/jsonl" }));
  Object.assign(make("a"), { href, download: "hearts.jsonl" }).click();
}

// The page is left only once the server has shown that it has the hand.
async function review() {
  const { place, retry, sheet } = game;
  const hand = retry?.hand ?? sheet.length;
  const shown = sheet.length === hand ? place.retry + 1 : 1; // Of a retry that is under way, the first try.
  if (!hand) return;
  try {
    await ask(`reviews/${place.game}/games/${shown}/sheet`);
    location.assign(`/review/${place.game}#player=0&game=${shown}&hand=${hand}&seat=0`);
  } catch (error) {
    explain(error);
  }
}

// Nothing waits once the turn is the person's, or a click would be lost.
async function playOut(frames) {
  for (const next of frames) {
    const before = frame;
    frame = next;
    const played = frame.plays_made === before.plays_made + 1;
    const gathering = played && frame.trick.length === 0;
    draw(gathering);
    if (gathering) {
      prompt(frame.last_trick.news);
      await pause(frame.last_trick.points || !before.last_trick ? 3 : 2);
      draw();
      if (frame.turn !== 0) await pause(0.7);
    } else if (frame.turn !== 0 && frame.phase === "play" && frame.plays_made === 0) {
      prompt(hasNoPass() ? NO_PASS : received());
      await pause(2.5);
    } else if (frame.turn !== 0 && frame.turn !== null) {
      prompt(frame.phase === "moon" ? `${game.names[frame.turn]} shot the ${frame.moon.name}!` : "");
      await pause(frame.phase === "moon" ? 3 : 1);
    }
  }
}

// A game that nobody has touched is not kept, so a reload must not ask for it.
function showAddress({ place, is_kept: isKept }) {
  history.replaceState(null, "", isKept ? `#game=${place.game}${place.retry ? `&retry=${place.retry}` : ""}` : "/");
}

function settle(state) {
  [game, frame, hint, busy] = [state, state.frame, null, false];
  const kept = JSON.parse(sessionStorage.getItem("picked"));
  showAddress(game);
  warn(game.warning ?? "");
  picked.clear();
  if (kept?.turn === JSON.stringify(turn())) kept.keys.forEach((key) => picked.add(key));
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
  const place = felt.held.indexOf(document.activeElement);
  try {
    const { frames = [], ...state } = await ask(path, body);
    hint = null;
    picked.clear();
    showAddress(state);
    if (path === "new") game = state;
    prompt("");
    await playOut(frames);
    settle(state);
    keepFocus(place);
  } catch (error) {
    busy = false;
    showAddress(game);
    draw();
    await explain(error);
  }
}

async function sendSoon(path, body) {
  while (busy) await pause(0.2);
  await send(path, body);
}

const pathOf = (place) => `game?${new URLSearchParams(place)}`;
const sitAt = (place) => sendSoon(pathOf(place));

// A page that has fallen behind catches up. It never changes to another game unasked.
async function explain(error) {
  if (error.status === 409) await sitAt(game.place);
  closeDialogs();
  warn(error.message, ...(error.status === 404 ? [button("Go to the table's game", () => sitAt({}))] : []));
}

// The card that had the focus has gone, so it passes to the nearest that may be played.
function keepFocus(place) {
  const { held } = felt;
  if (document.querySelector("dialog[open]") || document.activeElement.matches("#choices *, nav :enabled")) return;
  const distance = (card) => Math.abs(held.indexOf(card) - place + 0.25);
  held.filter((card) => card.classList.contains("legal")).sort((one, other) => distance(one) - distance(other))[0]?.focus();
}

const act = (actions) => send("act", { ...turn(), actions });

function chooseCard(card) {
  if (!myTurn()) return;
  if (frame.phase !== "pass") return act([card.dataset.card]);
  if (frame.unpassable.includes(card.dataset.card)) {
    return warn(`A house rule: you may not pass ${actionNames(frame.unpassable)} while you have enough other cards.`);
  }
  warn();
  if (!picked.delete(card.dataset.key) && picked.size < game.pass_count) picked.add(card.dataset.key);
  sessionStorage.setItem("picked", JSON.stringify({ turn: JSON.stringify(turn()), keys: [...picked] }));
  draw();
  offerChoices();
}

function pass() {
  if (!myTurn() || frame.phase !== "pass" || picked.size !== game.pass_count) return;
  act([...picked].map((key) => felt.cards.get(key).dataset.card));
}

async function showHint() {
  if (!myTurn()) return;
  const asked = game;
  try {
    const answer = await ask("hint", turn());
    if (busy || game !== asked) return;
    hint = answer;
    draw();
    offerChoices();
    byId("status").textContent = `${hint.agent} suggests ${actionNames(hint.actions)}`;
    if (frame.phase === "play") felt.held.find((card) => card.classList.contains("hinted")).focus();
  } catch (error) {
    await explain(error);
  }
}

function moveFocus(step) {
  const choices = [...felt.held, ...byId("choices").querySelectorAll(":enabled")];
  const place = choices.indexOf(document.activeElement);
  choices.at(place < 0 ? Math.min(step, 0) : (place + step) % choices.length)?.focus();
}

function openScores() {
  const over = !busy && frame.phase === "done";
  const { leftovers } = game.sheet.at(-1) ?? {};
  const pile = game.has_kitty ? "The kitty was" : "The leftovers were";
  const notes = over ? [game.summary, leftovers.length > 0 && `${pile} ${actionNames(leftovers)}.`] : [];
  const saving = button(game.retry ? "Save the game" : "Save", save);
  byId("scores-note").textContent = notes.filter(Boolean).join(" ");
  byId("scores-choices").replaceChildren(...(over ? [saving, button("Review", review), goOnButton()] : []));
  openSheet(game, over ? game.result : null);
  byId("scores-choices").lastChild?.focus();
}

function openLastTrick() {
  if (!frame.last_trick) return;
  const { plays, taker, news } = frame.last_trick;
  byId("last-cards").replaceChildren(...plays.map(([seat, code], order) => {
    const [card, cancelled] = [smallCard(code), isCancelled(code, plays)];
    card.classList.toggle("cancelled", cancelled);
    card.classList.toggle("led", order === 0);
    const caption = make("figcaption", "", game.names[seat], cancelled && make("small", "", "cancelled"));
    return make("figure", seat === taker ? "taker" : "", card, caption);
  }));
  byId("last-note").textContent = `${news}.`;
  openDialog("last-dialog");
}

function openHelp() {
  showRules(game);
  openDialog("help-dialog");
}

try {
  byId("pace").value = localStorage.getItem("pace") ?? "normal";
  let fault;
  settle(await ask(pathOf(location.hash.slice(1))).catch((error) => {
    fault = `${error.message} This is another game.`;
    return ask("game");
  }));
  if (fault) warn(fault);
  if (game.offer) await offerGames(true);
  addEventListener("hashchange", () => sitAt(location.hash.slice(1)));
  const tools = {
    hint: showHint, last: openLastTrick, scores: openScores, review, save, games: () => offerGames(), new: offerNewGame,
    help: openHelp, "leave-retry": leaveRetry,
  };
  for (const [id, action] of Object.entries(tools)) byId(id).addEventListener("click", action);
  byId("pace").addEventListener("change", () => localStorage.setItem("pace", byId("pace").value));
  byId("scores-dialog").addEventListener("close", () => {
    if (document.activeElement.matches("body, dialog:not([open]) *")) byId("choices").lastChild?.focus();
  });
  onNewGame((wish) => sendSoon("new", wish));
  const keys = {
    ArrowLeft: () => moveFocus(-1), ArrowRight: () => moveFocus(1), p: pass, h: showHint, l: openLastTrick,
    s: openScores, r: review, d: save, g: tools.games, n: offerNewGame, "?": openHelp,
  };
  onKeys((key) => keys[key]);
} catch (error) {
  warn(error.message);
}
