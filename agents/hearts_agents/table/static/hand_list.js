// The list of hands. The server sorts, filters and pages it, and is asked again while it reads or analyses.

import { ask, byId, counted, link, make, moonSign, signed, tenths, warn } from "./page.js";

const WORST_FIRST = ["points", "queen", "moon", "lost"];
const form = byId("filters");
let file, query, timer, listed;
let asked = 0; // Answers to any but the latest request are dropped.
let analysing = true;

export const handName = ({ retries }, { game, hand }) =>
  retries?.includes(game) ? `Game ${game}, a retry` : `Game ${game}${hand > 1 || retries ? `, hand ${hand}` : ""}`;

export function showList(wanted) {
  query = Object.fromEntries(wanted);
  document.body.dataset.view = "list";
  byId("headline").textContent = file.name;
  for (const field of form.elements) field.value = query[field.name] ?? "";
  return change({});
}

export function hideList() {
  clearTimeout(timer);
  asked++;
}

function change(changes) {
  query = Object.fromEntries(Object.entries({ sort: "hand", ...query, ...changes }).filter(([, value]) => value !== ""));
  byId("to-list").href = `#${new URLSearchParams(query)}`;
  history.replaceState(null, "", byId("to-list").hash);
  return refresh();
}

async function refresh() {
  hideList();
  const mine = asked;
  try {
    const answer = await ask(`hands?${new URLSearchParams({ ...query, analyse: analysing })}`);
    if (mine !== asked) return;
    listed = answer;
    draw();
    if (listed.reading || (analysing && listed.analysed < listed.seats)) timer = setTimeout(refresh, 1000);
  } catch (error) {
    if (mine === asked) warn(error.message);
  }
}

function draw() {
  const { rows, players, found, hands, seats, analysed, reading, page, pages, fault, faults } = listed;
  players.forEach((name, player) => form.player.options[player + 1] || form.player.add(new Option(name, player)));
  if (document.activeElement !== form.player) form.player.value = query.player ?? "";
  const share = found < hands ? `${found.toLocaleString("en")} of ` : "";
  byId("found").textContent = share + counted(hands, "hand") + (reading ? " so far…" : "");
  byId("analysed").textContent = analysed < seats
    ? `Analysed ${analysed.toLocaleString("en")} of ${counted(seats, "seat")}` : "";
  Object.assign(byId("analysing"), { hidden: analysed === seats, textContent: analysing ? "Pause" : "Analyse" });
  byId("fault").textContent = fault && fault + (faults > 1 ? ` (and ${faults - 1} more)` : "");
  for (const heading of document.querySelectorAll("[data-sort]")) {
    heading.parentNode.ariaSort = heading.dataset.sort !== query.sort ? null : query.descending ? "descending" : "ascending";
  }
  byId("page").textContent = `Page ${page} of ${pages.toLocaleString("en")}`;
  byId("pager").hidden = pages === 1;
  byId("earlier").disabled = page === 1;
  byId("later").disabled = page === pages;

  // Rows that have not changed stay, so that a click or the focus survives a refresh.
  const body = byId("rows");
  const focused = document.activeElement.closest("#rows tr")?.sectionRowIndex;
  while (body.rows.length > rows.length) body.deleteRow(-1);
  rows.forEach((hand, place) => {
    const [shown, source] = [body.rows[place], JSON.stringify([hand, query.player, query.sort])];
    if (shown?.source === source) return;
    const fresh = Object.assign(row(hand), { source });
    if (shown) shown.replaceWith(fresh);
    else body.append(fresh);
    if (place === focused) fresh.querySelector("a").focus();
  });
}

function row(listing) {
  const { game, hand, seat, names, scores, queens, shooter, shot, deal, seatings, verdict } = listing;
  const address = `#game=${game}&hand=${hand}${"player" in query || query.sort === "lost" ? `&seat=${seat}` : ""}`;
  const others = names.map((_, other) => other !== seat && make("span", "other",
    make("span", "", names[other]), " ", make("b", "", scores && signed(scores[other])),
    queens[other] > 0 && " Q♠", shot[other] && ` ${moonSign(listing)}`));
  const element = make("tr", "",
    make("td", "", link(handName(file, listing), address)),
    make("td", "player", names[seat], make("small", "", ` seat ${seat}`)),
    make("td", "points", scores ? signed(scores[seat]) : make("small", "", "broken off")),
    make("td", "queen", Array(queens[seat]).fill("Q♠").join(" ")),
    make("td", "moon", shooter !== null && (shot[seat] ? `${moonSign(listing)} shot` : "suffered")),
    make("td", "lost", ...loss(verdict, address)),
    make("td", "others", ...others),
    make("td", "deal", seatings > 1 ? link(`${deal} · ${counted(seatings, "seating")}`, `#deal=${deal}`) : deal));
  element.addEventListener("click", ({ target }) => target.closest("a") || location.assign(address));
  return element;
}

// The count of mistakes links to the worst.
function loss(verdict, address) {
  if (!verdict?.moves) return [make("small", "", verdict ? "failed" : "…")];
  const mistakes = verdict.moves.filter(({ mistake }) => mistake).sort((one, other) => other.lost - one.lost);
  return [
    mistakes.length > 0 && link(counted(mistakes.length, "mistake"), `${address}&move=${mistakes[0].move}`),
    make("b", "", tenths(verdict.lost)), make("small", "", `± ${tenths(verdict.ci95)}`),
  ];
}

function turnTo(page) {
  change({ page });
  byId("list").scrollTop = 0;
}

export function listKey(key, { target }) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (!step || target.closest("input, select")) return null;
  return () => byId("rows").rows[(target.closest("#rows tr")?.sectionRowIndex ?? -1) + step]?.querySelector("a").focus();
}

export function setUpList(opened) {
  file = opened;
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    warn();
    change({ [target.name]: target.value, page: "" });
  });
  for (const heading of document.querySelectorAll("[data-sort]")) {
    const { sort } = heading.dataset;
    heading.addEventListener("click", () => {
      const descending = sort === query.sort ? !query.descending : WORST_FIRST.includes(sort);
      change({ sort, descending: descending || "", page: "" });
    });
  }
  byId("earlier").addEventListener("click", () => turnTo(listed.page - 1));
  byId("later").addEventListener("click", () => turnTo(listed.page + 1));
  byId("analysing").addEventListener("click", () => {
    analysing = !analysing;
    refresh();
  });
}
