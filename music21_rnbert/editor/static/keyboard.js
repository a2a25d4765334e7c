// Keys and buttons, and the help that lists them.
import { actions, takeChoice } from "./actions.js";
import { byId, element } from "./markup.js";
import { leavePrompt } from "./prompt.js";
import { askChord } from "./questions.js";

const NAMES = { ArrowRight: "→", ArrowLeft: "←", ArrowUp: "↑", ArrowDown: "↓", Enter: "↵", " ": "Space" };
const BEGINS_A_CHORD = /^[IiVvA-Ga-gNS#♭♯]$/;
const byKey = new Map(Object.values(actions).flatMap((action) => action.keys.map((key) => [key, action])));

function keyName(event) {
  const isLetter = /^[a-z]$/i.test(event.key);
  const name = NAMES[event.key] ?? (isLetter ? event.key.toUpperCase() : event.key);
  const shift = event.shiftKey && (isLetter || event.key in NAMES) ? "Shift+" : "";
  // Some keyboards need Alt or AltGr for signs such as [ and |.
  const isSign = !isLetter && /^\D$/.test(name) && !(event.key in NAMES);
  const alt = event.altKey && !isSign ? "Alt+" : "";
  return ((event.ctrlKey && !event.altKey) || event.metaKey ? "Ctrl+" : "") + alt + shift + name;
}

function onKey(event) {
  const name = keyName(event);
  const isButtons = event.target.matches("button") && ["↵", "Space"].includes(name);
  const isSliders = event.target.matches("input") && /^(Arrow|Home|End)/.test(event.key);
  if (isButtons || isSliders || document.querySelector("dialog[open]")) return;
  if (BEGINS_A_CHORD.test(event.key) && !/Ctrl|Alt/.test(name)) askChord(event.key);
  else if (/^[1-9]$/.test(name)) takeChoice(Number(name));
  else if (byKey.has(name)) byKey.get(name).run();
  else return;
  event.preventDefault();
}

export function listenToKeys() {
  document.addEventListener("keydown", onKey);
  // A click leaves the keyboard with the score.
  document.addEventListener("mousedown", (event) => {
    if (event.target.closest("button")) event.preventDefault();
    if (!event.target.closest("#prompt, #notice")) leavePrompt();
  });
  byId("tempo").addEventListener("pointerup", () => byId("score").focus({ preventScroll: true }));
  for (const button of document.querySelectorAll("[data-action]")) {
    const { keys: [key], says, run } = actions[button.dataset.action];
    Object.assign(button, { onclick: run, title: key ? `${says} (${key})` : "" });
    if (button.closest("#tools")) button.append(element("kbd", { ariaHidden: true }, key.replace("Shift+", "⇧").replace("Delete", "Del")));
  }
  const lines = [{ keys: ["1–9"], says: "Take another reading" }, ...Object.values(actions)];
  byId("help").querySelector("dl").append(
    ...lines.filter(({ says }) => says).map(({ keys, says }) =>
      element("div", {}, element("dt", {}, keys[0]), element("dd", {}, says))),
  );
}
