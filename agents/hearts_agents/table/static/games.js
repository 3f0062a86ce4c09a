// The Games dialog.

import { ask, button, byId, make, openDialog } from "./page.js";

const when = (seconds) => new Date(seconds * 1000).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

// As an offer, it is about the last game alone.
export async function openGames(present, choose, offering = false) {
  const { games, faults } = await ask("games");
  const entry = ({ id, title, standing, over, played_at: playedAt }) => make("li", "",
    make("span", "", make("b", "", title), standing, make("small", "", when(playedAt), id === present && " · on the table")),
    button(over ? "Open" : "Go on", () => choose(id), over ? "" : "primary"));
  byId("games-title").textContent = offering ? "Go on with your last game?" : "Your games";
  byId("kept").replaceChildren(...games.slice(0, offering ? 1 : Infinity).map(entry));
  byId("games-note").textContent = offering ? "" : [...(games.length ? [] : ["Each game is kept here from your first move."]), ...faults].join(" ");
  byId("afresh").hidden = !offering;
  openDialog("games-dialog");
  byId("kept").querySelector("button")?.focus();
}

byId("afresh").addEventListener("click", () => byId("games-dialog").close());
