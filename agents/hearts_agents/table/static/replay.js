// The replay page: a list of hands, or one hand. The address holds the place, so that a reload or a link returns there.

import { hideList, listKey, setUpList, showList } from "./hand_list.js";
import { handKey, hideHand, setUpHand, showHand } from "./open_hand.js";
import { ask, byId, onKeys, warn } from "./page.js";
import { inTurn } from "./turns.js";

const wantsHand = () => new URLSearchParams(location.hash.slice(1)).has("game");

async function follow(address) {
  const asked = new URLSearchParams(address.slice(1));
  warn();
  if (!asked.has("game")) {
    hideHand();
    return showList(asked);
  }
  try {
    await showHand(asked);
    hideList();
  } catch (error) { // The address may have come from another file.
    if (document.body.dataset.view !== "hand") await showList(new URLSearchParams());
    throw error;
  }
}

try {
  const file = await ask("file");
  document.title = `${file.name} · Hearts`;
  if (file.version) { // The hands are the table's.
    byId("title").textContent = "Review";
    byId("to-table").hidden = false;
    byId("to-list").hash = "player=0";
  }
  setUpList(file);
  setUpHand(file);
  if (!location.hash && file.start) history.replaceState(null, "", `#${new URLSearchParams(file.start)}`);
  const arrive = (address) => inTurn(() => follow(address));
  arrive(location.hash);
  addEventListener("hashchange", ({ newURL }) => arrive(new URL(newURL).hash));
  onKeys((key, event) => (wantsHand() ? handKey : listKey)(key, event));
} catch (error) {
  warn(error.message);
}
