// The engraved systems, and the way between times and places on them.
import { byId, element, percent } from "./markup.js";
import { ask } from "./server.js";
import { lastUpTo, store, update } from "./store.js";

export const phone = matchMedia("(width < 720px)"); // as in editor.css
export const sheet = { systems: [], em: 0, margin: 0, whole: false };
let latest = 0;

/** Fetch the score, with room for the labels as they now are. */
export async function engrave({ opening = false } = {}) {
  const asked = ++latest;
  const { html, systems, ...sizes } = await ask("engraving", { narrow: phone.matches, opening });
  if (asked !== latest) return;
  const score = byId("score");
  const { scrollTop } = score;
  score.innerHTML = html;
  const sections = score.querySelectorAll(".system");
  Object.assign(sheet, sizes, { systems: systems.map((bars, i) => system(bars, sections[i])) });
  if (!sheet.whole) score.append(element("p", { className: "waiting" }, "Engraving the rest…"));
  update({});
  score.scrollTop = scrollTop;
}

function system(bars, section) {
  const rows = section.querySelector(".lanes").appendChild(element("div"));
  return { bars, section, rows, start: bars[0].start, end: bars.at(-1).end };
}

export function systemAt(time) {
  const found = sheet.systems[lastUpTo(sheet.systems, time, (each) => each.start)];
  return found && time < found.end ? found : undefined;
}

/** Where a time lies, as a share of the system's width. Another system's gives this one's edge. */
export function xOf({ bars, start, end }, time) {
  if (time >= end) return bars.at(-1).right;
  time = Math.max(time, start);
  const bar = bars[lastUpTo(bars, time, (each) => each.start)];
  const index = lastUpTo(bar.places, time, ([tick]) => tick);
  const [[from, left], [to, right]] = [bar.places[index], bar.places[index + 1] ?? [bar.end, bar.right]];
  return left + ((right - left) * (time - from)) / (to - from);
}

/** What ends with its bar stops at the barline, short of the next note. */
export function xOfEnd(system, time) {
  return system.bars.find((bar) => bar.start === time)?.left ?? xOf(system, time);
}

/** The note that is nearest to the pointer. */
export function momentAt(system, clientX) {
  const { left, width } = system.section.getBoundingClientRect();
  const x = (clientX - left) / width - sheet.em / 4; // a note's place is its left edge
  return nearestMoment(system, x);
}

export function nearestMoment(system, x) {
  const moments = store.piece.moments.filter((time) => system.start <= time && time < system.end);
  const distance = (time) => Math.abs(xOf(system, time) - x);
  return moments.reduce((best, time) => (distance(time) < distance(best) ? time : best));
}

/** An upright line through a system. Give its `moveTo` a time, or null to take it away. */
export function uprightLine(className) {
  const line = element("div", { className });
  line.moveTo = (time) => {
    const system = time === null ? undefined : systemAt(time);
    if (!system) return line.remove();
    if (line.parentNode !== system.section) system.section.append(line);
    line.style.left = percent(xOf(system, time));
  };
  return line;
}

/** Scroll to a time's system. Of one that is taller than the window, the rows count most. */
export function reveal(time) {
  const system = systemAt(time);
  if (!system) return;
  const [frame, { top, bottom }] = [byId("score"), system.section].map((each) => each.getBoundingClientRect());
  if (top >= frame.top - 1 && bottom <= frame.bottom + 1) return;
  const spare = frame.height - (bottom - top);
  byId("score").scrollBy(0, top - frame.top - Math.min(spare, spare / 5));
}

/** Scroll until so many pixels show under a time's system, as far as its top stays in sight. */
export function makeRoomUnder(time, pixels) {
  const system = systemAt(time);
  if (!system) return;
  const { top, bottom } = system.section.getBoundingClientRect();
  const lacking = bottom + pixels - document.documentElement.clientHeight;
  byId("score").scrollBy(0, Math.max(0, Math.min(lacking, top - byId("score").getBoundingClientRect().top)));
}
