// The box beside the selection in which one types a chord, a key, a cadence or a note.
import { placeBox } from "./boxes.js";
import { inTurn } from "./editing.js";
import { byId, element } from "./markup.js";
import { makeRoomUnder, reveal, systemAt } from "./score.js";
import { onChange, store } from "./store.js";

const [box, answer] = [byId("prompt"), byId("answer")];
const TALLEST = 215; // pixels, with a finding
let current = null;

export const isAsking = () => current !== null;

/**
 * Ask at once, so that no keystroke is lost while earlier jobs finish. When they have,
 * `prepare` gives the `question`, and perhaps a `text` and `options` to click.
 * `confirm` is given the answer. If it fails, the box comes back with what was typed.
 */
export function prompt(asking, typed = "") {
  current = asking;
  for (const id of ["question", "options", "preview", "warning"]) byId(id).replaceChildren();
  Object.assign(answer, { value: typed, rows: asking.lines ?? 1 });
  box.hidden = false;
  place();
  answer.focus();
  inTurn(() => {
    if (current !== asking) return;
    reveal(store.time);
    makeRoomUnder(store.time, TALLEST);
    const { question, text = "", options = [] } = asking.prepare();
    byId("question").textContent = question;
    byId("options").replaceChildren(
      ...options.map(([name, value]) => element("button", { onclick: () => confirm(value) }, name)),
    );
    if (!answer.value) {
      answer.value = text;
      if (!asking.lines) answer.select();
    }
    answer.oninput();
  });
}

export function closePrompt() {
  if (!current) return;
  current = null;
  box.hidden = true;
  byId("score").focus({ preventScroll: true });
}

/** A click elsewhere gives up a figure, but keeps a note, which took longer to write. */
export function leavePrompt() {
  if (current?.lines && answer.value.trim()) confirm();
  else closePrompt();
}

/** Fill the `preview` or the `warning` under a text, unless another has been typed since. */
export function comment(id, text, ...children) {
  if (!isTyped(text)) return;
  byId(id).replaceChildren(...children);
  place();
}

export const isTyped = (text) => isAsking() && answer.value === text;

export function confirm(text = answer.value) {
  const asking = current;
  closePrompt();
  inTurn(async () => {
    try {
      await asking.confirm(text);
    } catch (error) {
      setTimeout(() => prompt(asking, text)); // once the failure has emptied the queue
      throw error;
    }
  });
}

function place() {
  if (!current) return;
  const system = systemAt(store.time);
  const anchor = system?.section.querySelector(".caret, .selected") ?? byId("about");
  placeBox(box, anchor, system?.section ?? anchor);
  const rightmost = byId("score").clientWidth - box.offsetWidth; // clear of the panel
  if (box.offsetLeft > rightmost) box.style.left = `${Math.max(rightmost, 4)}px`;
}

answer.oninput = () => {
  const [asking, text] = [current, answer.value];
  place();
  inTurn(() => isTyped(text) && asking.preview?.(text));
};
box.onkeydown = (event) => {
  event.stopPropagation();
  if (event.key === "Escape") closePrompt();
  const suggestion = box.querySelector("#warning button");
  if (event.key === "ArrowDown" && suggestion) suggestion.focus();
  if (event.key === "Enter" && event.target === answer && !event.isComposing) {
    if (event.shiftKey && current.lines) return;
    event.preventDefault();
    confirm();
  }
};
byId("confirm").onclick = () => confirm();
byId("score").addEventListener("scroll", place);
window.addEventListener("resize", place);
onChange(() => queueMicrotask(place));
