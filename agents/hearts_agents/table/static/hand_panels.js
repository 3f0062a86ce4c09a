// The panels round an open hand: the cards held, the tricks, the mistakes and the deal's other seatings.

import { actionNames, chip, isCancelled, smallCard } from "./cards.js";
import { lossOf } from "./choices.js";
import { handName, isTable } from "./file.js";
import { addressOf } from "./hand_list.js";
import { button, byId, counted, link, make, moonSign, pointsClass, signed, teamOf, withSign } from "./page.js";

const BLUNDER = 4; // Points. A mistake this large is marked in red.

const severity = ({ lost }) => (lost >= BLUNDER ? "mistake blunder" : "mistake");

export function mistakesOf({ verdicts }, seats = [...verdicts.keys()]) {
  const wanted = seats.map((seat) => verdicts[seat]);
  const mistakes = wanted.flatMap((verdict) => verdict?.moves ?? []).filter(({ mistake }) => mistake);
  return { ready: !wanted.includes(null), mistakes: mistakes.sort((one, other) => one.move - other.move) };
}

// Only a panel that scrolls by itself: on a phone they scroll together, and must not jump.
function reveal(panel, element) {
  if (!element) return;
  const [outer, inner] = [panel.getBoundingClientRect(), element.getBoundingClientRect()];
  panel.scrollTop += Math.min(inner.top - outer.top, 0) || Math.max(inner.bottom - outer.bottom, 0);
}

export function drawHands(hand, move, { verdicts }) {
  const frame = hand.frames[move];
  const held = (heading, cards, acting) => make("section", acting ? "open-hand turn" : "open-hand", heading,
    make("div", "slots", ...cards.map((code, order) => {
      const card = smallCard(code);
      card.classList.toggle("barred", acting && !frame.legal.includes(code));
      card.classList.toggle("hinted", acting && cards.indexOf(hand.actions[move]) === order);
      return card;
    })));
  const rows = frame.seats.map(({ hand: cards, passed }, seat) => {
    const verdict = verdicts[seat];
    const notes = [
      teamOf(hand, seat)?.name, passed.length > 0 && `passed ${actionNames(passed)}`, verdict?.moves && `lost ${lossOf(verdict)}`,
    ];
    const heading = make("h3", "", hand.names[seat], make("small", "", notes.filter(Boolean).join(" · ")));
    return held(heading, cards, seat === frame.turn && move < hand.actions.length);
  });
  if (frame.leftovers.length) rows.push(held(make("h3", "", hand.has_kitty ? "Kitty" : "Leftovers"), frame.leftovers, false));
  byId("hands").style.setProperty("--hand-size", Math.max(hand.hand_size, 13));
  byId("hands").replaceChildren(...rows);
  reveal(byId("hands"), byId("hands").querySelector(".turn"));
}

export function drawTricks(hand, now, analysis, jump) {
  const { mistakes } = mistakesOf(analysis);
  const players = hand.names.length;
  const movesOf = (phase) => [...hand.actions.keys()].filter((move) => hand.frames[move].phase === phase);
  const inRuns = (moves, length) =>
    Array.from({ length: Math.ceil(moves.length / length) }, (_, run) => moves.slice(run * length, (run + 1) * length));
  const who = (move) => hand.names[hand.frames[move].turn];

  const line = (label, moves, name, { plays = [], points } = {}) => make("div", moves.includes(now) ? "trick now" : "trick",
    make("small", "", label),
    make("span", "plays", ...moves.map((move) => {
      const [card, mistake] = [chip(hand.actions[move], "button"), mistakes.find((each) => each.move === move)];
      if (mistake) card.className += ` ${severity(mistake)}`;
      card.classList.toggle("cancelled", isCancelled(hand.actions[move], plays));
      card.classList.toggle("now", move === now);
      card.addEventListener("click", () => jump(move));
      return Object.assign(card, { tabIndex: -1, title: who(move) + (mistake ? ` lost ${lossOf(mistake)}` : "") });
    })),
    make("span", "name", name),
    Boolean(points) && make("b", pointsClass(points), withSign(points)));

  byId("tricks").style.setProperty("--per-line", players > 5 ? Math.ceil(players / 2) : players);
  byId("tricks").style.setProperty("--letters", Math.max(...hand.names.map(({ length }) => length)));
  byId("tricks").replaceChildren(
    ...inRuns(movesOf("pass"), hand.pass_count || 1).map((moves) => line("pass", moves, who(moves[0]))),
    ...inRuns(movesOf("play"), players).map((moves, number) => {
      const trick = hand.tricks[number];
      return line(number + 1, moves, trick ? hand.names[trick.taker] ?? "nobody" : "", trick);
    }),
    ...movesOf("moon").map((move) => line(moonSign({ sun: hand.frames[move].moon.name === "sun" }), [move], who(move))));
  reveal(byId("tricks-panel"), byId("tricks").querySelector(".trick.now"));
}

export function drawMistakes(hand, now, seats, analysis, jump) {
  const { ready, mistakes } = mistakesOf(analysis, seats);
  const focused = document.activeElement.closest("#mistakes button")?.value;
  byId("mistakes-note").textContent = !seats.length ? "Not in this hand" : ready ? counted(mistakes.length, "mistake") : "Analysing…";
  byId("mistakes").replaceChildren(...mistakes.map((mistake) => {
    const { move, seat, kind, trick, action, best } = mistake;
    const entry = button(make("small", "", trick ? `Trick ${trick}` : kind), () => jump(move), move === now ? "now" : "");
    entry.append(make("span", "name", hand.names[seat]),
      make("span", "", chip(action), make("small", "", " better: "), ...best.slice(-2).map((code) => chip(code))),
      make("b", severity(mistake), lossOf(mistake)));
    return Object.assign(entry, { value: move });
  }));
  if (focused) byId("mistakes").querySelector(`[value="${focused}"]`)?.focus();
  reveal(byId("mistakes"), byId("mistakes").querySelector(".now"));
}

export function drawSeatings(place, seatings) {
  const source = JSON.stringify([addressOf({}), place.game, place.hand, seatings]);
  if (byId("seatings").source === source) return;
  const entry = (seating) => {
    const { game, hand, names, scores } = seating;
    const here = game === place.game && hand === place.hand;
    const element = link(make("b", "", handName(seating)), addressOf({ game, hand }), here ? "now" : "");
    const seats = names.map((name, seat) => (scores ? `${name}:\u00a0${signed(scores[seat])}` : name));
    element.append(make("small", "", seats.join(" · ")));
    return element;
  };
  byId("seatings").source = source;
  byId("seatings").replaceChildren(...(seatings.length < 2 ? [] : [
    make("h2", "", isTable ? "Your tries " : "The same deal ", link("in the list", `#deal=${seatings[0].deal}`)), ...seatings.map(entry),
  ]));
}
