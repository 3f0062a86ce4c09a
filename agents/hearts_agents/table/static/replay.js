// The replay page: a list of hands, or one hand. The address holds the filters and the place, for a reload or a link.

import { file, isTable } from "./file.js";
import { filters, hideList, listKey, refreshList, setFilters, setUpList, showList } from "./hand_list.js";
import { forgetHand, handKey, hideHand, PLACE, setUpHand, showGameCount, showHand } from "./open_hand.js";
import { ask, byId, closeDialogs, onKeys, warn } from "./page.js";
import { inTurn } from "./turns.js";

const wantsHand = () => new URLSearchParams(location.hash.slice(1)).has("game");
const askAboutFile = () => ask(isTable ? location.pathname.replace("/review", "file") : "file");

async function follow(address) {
  const asked = new URLSearchParams(address.slice(1));
  setFilters(Object.fromEntries([...asked].filter(([key]) => !PLACE.includes(key))));
  warn();
  if (!asked.has("game")) {
    hideHand();
    return showList();
  }
  try {
    await showHand(Object.fromEntries(asked));
    hideList();
  } catch (error) { // The address may have come from another file.
    if (document.body.dataset.view !== "hand") await showList();
    throw error;
  }
}

function adopt(latest) {
  Object.assign(file, latest);
  document.title = `${file.name} · Hearts`;
  showGameCount();
}

// Games may be added to the file, or another file may take its place. Nothing of the old one then stays.
async function catchUp(latest) {
  const replaced = latest.id !== file.id;
  adopt(latest);
  if (!replaced) return document.body.dataset.view === "list" && refreshList();
  closeDialogs();
  forgetHand();
  setFilters({ ...filters, player: "", deal: "", page: "" });
  await showList();
  warn(`The file was replaced, or the command restarted. These are the hands of ${file.name} now.`);
}

async function watch() {
  const latest = await askAboutFile().catch(() => file); // A stopped command is told of at the next step.
  if (JSON.stringify(latest) !== JSON.stringify(file)) inTurn(() => catchUp(latest));
  setTimeout(watch, 2000);
}

try {
  if (isTable) {
    byId("title").textContent = "Review";
    byId("to-table").hidden = false;
    byId("game").parentNode.hidden = true;
  }
  adopt(await askAboutFile());
  byId("to-table").hash = `game=${file.id}`;
  setUpList();
  setUpHand();
  if (!location.hash && file.start) history.replaceState(null, "", `#${new URLSearchParams(file.start)}`);
  const arrive = (address) => inTurn(() => follow(address));
  arrive(location.hash);
  addEventListener("hashchange", ({ newURL }) => arrive(new URL(newURL).hash));
  onKeys((key, event) => (wantsHand() ? handKey : listKey)(key, event));
  setTimeout(watch, 2000);
} catch (error) {
  warn(error.message);
}
