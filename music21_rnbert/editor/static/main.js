// Start the editor.
import { check, explain, inTurn, isBusy, refresh, select } from "./editing.js";
import { offerExports } from "./exporting.js";
import { drawHeader } from "./header.js";
import { listenToKeys } from "./keyboard.js";
import { drawLanes } from "./lanes.js";
import { byId } from "./markup.js";
import { drawPanel } from "./panel.js";
import { listenToPointer } from "./pointer.js";
import { engrave, phone, reveal, sheet } from "./score.js";
import { ask } from "./server.js";
import { labels, onChange, store } from "./store.js";

const LOOK_EVERY = 1000; // ms, for changes on disk or in another tab

async function showScore() {
  await engrave({ opening: true });
  reveal(store.time);
  if (sheet.whole) return;
  await engrave();
  reveal(store.time);
}

/** Where the tab was before it was reloaded, or else the first label that is still the model's. */
function resumingPlace() {
  const draft = labels().find((label) => label.author !== "persons") ?? labels()[0];
  return history.state?.time ?? draft.start;
}

async function start() {
  store.piece = await ask("piece");
  const { title, composer, exports } = store.piece;
  document.title = `${title} – rnbert edit`;
  byId("title").textContent = title;
  byId("composer").textContent = composer;
  offerExports(exports);
  await refresh();
  for (const draw of [drawLanes, drawPanel, drawHeader]) onChange(draw);
  await select(resumingPlace());
  listenToKeys();
  listenToPointer();
  byId("score").focus();

  const fail = (error) => (byId("score").textContent = error.message) || explain(error);
  showScore().catch(fail).then(check).catch(explain);
  phone.onchange = () => showScore().catch(fail);
  setInterval(() => {
    history.replaceState({ time: store.time }, "");
    if (!isBusy() && !document.hidden) inTurn(refresh);
  }, LOOK_EVERY);
  // An edit that has not reached the server yet would be lost.
  window.onbeforeunload = (event) => (isBusy() ? event.preventDefault() : undefined);
}

inTurn(start);
