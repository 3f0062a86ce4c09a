// The list of hands. The server sorts, filters and pages it, and is asked again while it reads or analyses.

import { askFile, file, handName } from "./file.js";
import { byId, counted, link, make, moonSign, showChosen, signed, tenths, warn } from "./page.js";

const WORST_FIRST = ["points", "queen", "moon", "lost"];
const form = byId("filters");
export let filters = {};
let timer, listed;
let cursor = -1; // The row last opened.
let asked = 0; // Answers to any but the latest request are dropped.
let analysing = true;

export const addressOf = (place) => `#${new URLSearchParams({ ...filters, ...place })}`;
const askList = (analyse) => askFile(`hands?${new URLSearchParams({ ...filters, analyse })}`);
const placeOf = ({ game, hand, seat }) => ({ game, hand, ...(("player" in filters || filters.sort === "lost") && { seat }) });

export function setFilters(wanted) {
  const before = addressOf({});
  filters = Object.fromEntries(Object.entries({ sort: "hand", ...wanted }).filter(([, value]) => value !== ""));
  byId("to-list").href = addressOf({});
  if (addressOf({}) !== before) [listed, cursor] = [null, -1];
}

export function showList() {
  document.body.dataset.view = "list";
  byId("headline").textContent = file.name;
  for (const field of form.elements) field.value = filters[field.name] ?? "";
  return change({});
}

// The place of the next or the previous hand, in the order last seen: the analysis may be sorting the list anew.
export async function besideInList({ game, hand }, step) {
  listed ??= await askList(analysing);
  const here = listed.rows.findIndex((row) => row.game === game && row.hand === hand);
  let next = (here < 0 ? cursor : here) + step;
  if (next === listed.rows.length) listed = await askList(analysing); // It may have grown.
  const page = listed.page + step;
  if (!listed.rows[next] && page >= 1 && page <= listed.pages) {
    setFilters({ ...filters, page });
    listed = await askList(analysing);
    next = step > 0 ? 0 : listed.rows.length - 1;
  }
  if (!listed.rows[next]) throw new Error(`There is no ${step > 0 ? "later" : "earlier"} hand in the list.`);
  cursor = next;
  return placeOf(listed.rows[next]);
}

export function hideList() {
  clearTimeout(timer);
  asked++;
}

function change(changes) {
  setFilters({ ...filters, ...changes });
  history.replaceState(null, "", addressOf({}));
  return refreshList();
}

export async function refreshList() {
  hideList();
  const mine = asked;
  try {
    const answer = await askList(analysing);
    if (mine !== asked) return;
    listed = answer;
    draw();
    if (listed.reading || (analysing && listed.analysed < listed.seats)) timer = setTimeout(refreshList, 1000);
  } catch (error) {
    if (mine === asked) warn(error.message);
  }
}

function draw() {
  const { rows, players, found, hands, seats, analysed, reading, page, pages, fault, faults } = listed;
  const names = ["anyone", ...players];
  if (String(names) !== String([...form.player].map(({ textContent }) => textContent))) {
    form.player.replaceChildren(...names.map((name, place) => new Option(name, place ? place - 1 : "")));
  }
  if (form.player.value !== (filters.player ?? "")) form.player.value = filters.player ?? "";
  showChosen(form.player);
  const share = found < hands ? `${found.toLocaleString("en")} of ` : "";
  byId("found").textContent = share + counted(hands, "hand") + (reading ? " so far…" : "");
  byId("analysed").textContent = analysed < seats
    ? `Analysed ${analysed.toLocaleString("en")} of ${counted(seats, "seat")}` : "";
  Object.assign(byId("analysing"), { hidden: analysed === seats, textContent: analysing ? "Pause" : "Analyse" });
  byId("fault").textContent = file.trouble ?? (fault && fault + (faults > 1 ? ` (and ${faults - 1} more)` : ""));
  for (const heading of document.querySelectorAll("[data-sort]")) {
    heading.parentNode.ariaSort = heading.dataset.sort !== filters.sort ? null : filters.descending ? "descending" : "ascending";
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
    const [shown, source] = [body.rows[place], JSON.stringify([hand, filters, file.tries])];
    if (shown?.source === source) return;
    const fresh = Object.assign(row(hand), { source });
    if (shown) shown.replaceWith(fresh);
    else body.append(fresh);
    if (place === focused) fresh.querySelector("a").focus();
  });
}

function row(listing) {
  const { seat, names, scores, queens, shooter, shot, deal, seatings, verdict } = listing;
  const address = addressOf(placeOf(listing));
  const others = names.map((_, other) => other !== seat && make("span", "other",
    make("span", "", names[other]), " ", make("b", "", scores && signed(scores[other])),
    queens[other] > 0 && " Q♠", shot[other] && ` ${moonSign(listing)}`));
  const element = make("tr", "",
    make("td", "", link(handName(listing), address)),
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

export function setUpList() {
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    warn();
    change({ [target.name]: target.value, page: "" });
  });
  for (const heading of document.querySelectorAll("[data-sort]")) {
    const { sort } = heading.dataset;
    heading.addEventListener("click", () => {
      const descending = sort === filters.sort ? !filters.descending : WORST_FIRST.includes(sort);
      change({ sort, descending: descending || "", page: "" });
    });
  }
  byId("earlier").addEventListener("click", () => listed && turnTo(listed.page - 1));
  byId("later").addEventListener("click", () => listed && turnTo(listed.page + 1));
  byId("analysing").addEventListener("click", () => {
    analysing = !analysing;
    refreshList();
  });
}
