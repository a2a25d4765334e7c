// What the editor asks in its box.
import { edit, editHere, explain, select } from "./editing.js";
import { element, notify, numeral } from "./markup.js";
import { findingBox } from "./panel.js";
import { comment, confirm, isTyped, prompt } from "./prompt.js";
import { Refusal, request } from "./server.js";
import { barAt, isBetweenLabels, selectedSpan, store } from "./store.js";

const CHECK_AFTER = 200; // ms without a keystroke

export function askChord(typed) {
  const prepare = () => ({
    question: `${isBetweenLabels() ? "New chord" : "Chord"} in ${store.details.keyName ?? "any key"}`,
    text: isBetweenLabels() ? "" : store.details.figure,
  });
  const confirm = (text) => text.trim() && editHere("chord", { text });
  prompt({ prepare, confirm, preview: spell }, typed);
}

async function spell(text) {
  const asked = { time: store.time, text };
  comment("warning", text);
  if (!text.trim()) return comment("preview", text, element("small", {}, "V7, G: V7, or vi G: ii"));
  const { error, html, tones } = await request("spelling", asked);
  if (error) return comment("preview", text, element("span", { className: "slip" }, error));
  comment("preview", text, numeral(html), tones);
  setTimeout(() => isTyped(text) && proofread(asked).catch(explain), CHECK_AFTER);
}

async function proofread(asked) {
  const { findings = [] } = await request("typed_findings", asked);
  const boxes = findings.map((each) => findingBox(each, () => confirm(each.text), "↓ ↵"));
  comment("warning", asked.text, ...boxes);
}

export function askKey() {
  const span = () => {
    const selected = selectedSpan();
    return store.anchor === null ? { ...selected, to: store.details.keyUntil ?? selected.to } : selected;
  };
  const prepare = () => {
    const [first, last] = [barAt(span().time).name, barAt(span().to - 1).name];
    const bars = first === last ? `bar ${first}` : `bars ${first}–${last}`;
    const keys = store.details.nearKeys ?? [];
    return { question: `Key of ${bars}, in lower case for minor`, options: keys.map((key) => [key, key]) };
  };
  prompt({ prepare, confirm: (text) => editHere("key", { ...span(), text }) });
}

export function askCadence() {
  const options = [...store.piece.cadences.map((name) => [name, name]), ["None", ""]];
  prompt({
    prepare: () => ({ question: "Cadence here; leave it empty for none", options }),
    confirm: (text) => editHere("cadence", { text: text.trim().toUpperCase() }),
  });
}

export function askPedal() {
  const prepare = () => ({
    question: "Pedal note under the selection; leave it empty for none",
    options: [...(store.details.pedalNotes ?? []).map((name) => [name, name]), ["None", ""]],
  });
  prompt({ prepare, confirm: (text) => editHere("pedal", { ...selectedSpan(), text }) });
}

export function askNote() {
  let isShown = false; // confirming before the old note was shown must not erase it
  prompt({
    lines: 3,
    prepare: () => {
      isShown = true;
      return { question: `Note on bar ${store.details.bar}`, text: store.details.note };
    },
    confirm: (text) => (text || isShown) && editHere("note", { text }),
  });
}

export function askBar() {
  const confirm = (text) => {
    const name = text.trim().replace(/^m/, "");
    const bar = store.piece.bars.find(([each]) => each === name || each === `${name}a`);
    if (!bar) throw new Refusal(`There is no bar ${name}.`);
    return select(bar[1]);
  };
  prompt({ prepare: () => ({ question: "Go to bar" }), confirm });
}

export function askName() {
  const confirm = async (text) => {
    await edit("sign", { text });
    notify(`Signed, and saved in ${store.piece.file}.`);
  };
  prompt({ prepare: () => ({ question: "Your name, as the analyst", text: store.state.analyst ?? "" }), confirm });
}
