// All that the user can do, with its keys. Letters that begin a figure or a key are left free.
import { check, edit, editHere, explain, inTurn, select } from "./editing.js";
import { byId, notify } from "./markup.js";
import { beyond, byLabel, byNote, bySystem, extend, starts, stepThrough, toLabelAt } from "./moves.js";
import { takeSuggestion } from "./panel.js";
import { isPlaying, play, playChord, stop } from "./player.js";
import { askBar, askCadence, askChord, askKey, askName, askNote, askPedal } from "./questions.js";
import { engrave, reveal } from "./score.js";
import { barAt, labelAt, labels, pieceEnd, selectedFindings, selectedSpan, store } from "./store.js";

/** `keys` are as `keyName` in keyboard.js gives them, and `says` is for the help. */
const atOnce = (keys, says, run) => ({ keys, says, run });
const queued = (keys, says, job) => atOnce(keys, says, () => inTurn(job));

const startsOf = (items) => items.map((each) => each.start);
const toDoubt = (step) => stepThrough(startsOf(labels().filter((each) => each.doubt)), step, "doubts left");
const toDraft = () => stepThrough(startsOf(labels().filter((each) => each.author !== "persons")), 1, "labels left to review");

async function toFinding(step) {
  await check();
  await stepThrough(startsOf(store.work.findings), step, "findings");
}

async function toDispute(step) {
  await check();
  await stepThrough(store.work.disputed, step, "disagreements");
}

async function accept(span) {
  await edit("accept", span);
  await (span.to < pieceEnd() ? select(span.to) : toLabelAt(store.time));
}

function wholeBar() {
  const { start, end } = barAt(store.time);
  return { time: start, to: end };
}

export async function moveStart(time, to) {
  if (to === undefined || to === time) return;
  await edit("move", { time, to });
  await select(to);
}

function nudge(step) {
  const time = labelAt(store.time)?.start ?? store.time;
  return moveStart(time, beyond(store.piece.moments, step, time));
}

function suggestion() {
  const [finding] = selectedFindings();
  return finding ? takeSuggestion(finding) : notify("There is no finding here.");
}

async function respace() {
  await engrave();
  reveal(store.time);
}

export const actions = {
  next: queued(["→"], "Next chord", () => byLabel(1)),
  previous: queued(["←"], "Chord before", () => byLabel(-1)),
  down: queued(["↓"], "Next system", () => bySystem(1)),
  up: queued(["↑"], "System before", () => bySystem(-1)),
  nextNote: queued(["."], "Next note, to add a chord there", () => byNote(1)),
  previousNote: queued([","], "Note before", () => byNote(-1)),
  extend: queued(["Shift+→"], "Select a passage", () => extend(1)),
  extendBack: queued(["Shift+←"], "", () => extend(-1)),
  deselect: queued(["Escape"], "", () => (stop(), notify(""), toLabelAt(store.time))),
  first: queued(["Home"], "", () => select(starts()[0])),
  last: queued(["End"], "", () => select(starts().at(-1))),
  goToBar: atOnce(["J"], "Jump to a bar", askBar),
  nextDoubt: queued(["U"], "Next unsure label (Shift: back)", () => toDoubt(1)),
  previousDoubt: queued(["Shift+U"], "", () => toDoubt(-1)),
  nextFinding: queued(["W"], "Next warning of the check (Shift: back)", () => toFinding(1)),
  previousFinding: queued(["Shift+W"], "", () => toFinding(-1)),
  nextDispute: queued(["O"], "Next place where others disagree (Shift: back)", () => toDispute(1)),
  previousDispute: queued(["Shift+O"], "", () => toDispute(-1)),
  nextDraft: queued(["Y"], "Next label yet to be reviewed", toDraft),

  accept: queued(["↵"], "Accept the selection, and go on", () => accept(selectedSpan())),
  acceptBar: queued(["Shift+↵"], "Accept the bar, and go on", () => accept(wholeBar())),
  type: atOnce(["=", "F2"], "Type a figure, starting from this one", () => askChord()),
  suggestion: queued(["T"], "Take a finding’s suggestion", () => check().then(suggestion)),
  delete: queued(["Delete", "Backspace"], "Delete: the chord before lasts longer", () => editHere("delete", selectedSpan())),
  startEarlier: queued(["["], "Start the chord a note earlier", () => nudge(-1)),
  startLater: queued(["]"], "Start the chord a note later", () => nudge(1)),
  key: atOnce(["K"], "Set the key of the phrase or passage", askKey),
  pivot: queued(["P"], "Pivot chord, on or off", () => editHere("pivot")),
  cadence: atOnce(["M"], "Mark a cadence", askCadence),
  pedal: atOnce(["_"], "Put a pedal under the selection, or none", askPedal),
  phraseEnd: queued(["|"], "Phrase end, on or off", () => editHere("phraseEnd")),
  note: atOnce(["N"], "Write a note on the bar", askNote),
  release: queued(["R"], "Reset: give the selection back to the model", () => editHere("release", selectedSpan())),
  undo: queued(["Ctrl+Z"], "Undo", () => editHere("undo")),
  redo: queued(["Ctrl+Shift+Z", "Ctrl+Y"], "Redo", () => editHere("redo")),

  play: queued(["Space"], "Play from here, or stop", () =>
    isPlaying() ? stop() : store.anchor === null ? play({ time: store.time, to: pieceEnd() }) : play(selectedSpan())),
  playBar: queued(["L"], "Listen to the bar", () => play(wholeBar())),
  playChord: queued(["H"], "Hear the chord that the label names", () => playChord(store.details.pitches)),
  export: atOnce(["X"], "Export", () => byId("export").showModal()),
  sign: atOnce(["S"], "Sign, when every label is yours", askName),
  respace: atOnce([], "", () => respace().catch(explain)),
  help: atOnce(["?"], "This list", () => byId("help").showModal()),
};

export function takeChoice(number) {
  inTurn(() => {
    const choice = store.details.choices[number - 1];
    return choice && editHere("chord", { text: choice.text });
  });
}
