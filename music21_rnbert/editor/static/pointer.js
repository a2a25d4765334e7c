// The mouse and the finger, on the score and on the overview.
import { moveStart } from "./actions.js";
import { inTurn, select } from "./editing.js";
import { byId } from "./markup.js";
import { toLabelAt } from "./moves.js";
import { askChord } from "./questions.js";
import { momentAt, sheet, uprightLine } from "./score.js";
import { labelAt, lastUpTo, pieceEnd, store } from "./store.js";

const aim = uprightLine("aim");
let dragged = null; // the start of the label whose edge is held

function momentUnder({ clientX, clientY }) {
  const section = document.elementFromPoint(clientX, clientY)?.closest(".system");
  const system = sheet.systems.find((each) => each.section === section);
  return system ? momentAt(system, clientX) : null;
}

function onClick(event) {
  const cell = event.target.closest(".label");
  const time = cell ? Number(cell.dataset.time) : momentUnder(event);
  if (time === null) return;
  if (event.detail === 2 && !event.shiftKey) return askChord();
  inTurn(() => {
    if (!event.shiftKey) return select(time);
    return select(labelAt(time)?.start ?? time, store.anchor ?? store.time);
  });
}

export function listenToPointer() {
  const score = byId("score");
  score.onpointerdown = (event) => {
    dragged = event.target.matches(".grip") ? Number(event.target.parentNode.dataset.time) : null;
    if (dragged !== null) score.setPointerCapture(event.pointerId);
  };
  score.onpointermove = (event) => {
    aim.moveTo(dragged !== null || !event.target.closest(".label") ? momentUnder(event) : null);
  };
  score.onpointerleave = () => aim.moveTo(null);
  score.onpointerup = (event) => {
    const [time, to] = [dragged, momentUnder(event)];
    if (time !== null && to !== null) inTurn(() => moveStart(time, to));
  };
  score.onclick = (event) => {
    if (dragged === null) onClick(event);
    dragged = null;
  };
  byId("overview").onclick = ({ clientX, currentTarget }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    const { moments } = store.piece;
    const time = moments[Math.max(lastUpTo(moments, ((clientX - left) / width) * pieceEnd()), 0)];
    inTurn(() => toLabelAt(time));
    score.focus({ preventScroll: true });
  };
}
