// The rows of numerals under each system, with the selection.
import { across, escaped, percent } from "./markup.js";
import { sheet, uprightLine, xOf, xOfEnd } from "./score.js";
import { isBetweenLabels, lastUpTo, selectedSpan, store } from "./store.js";

const GAP = 0.15; // ems after a label
const MARK = 0.5; // ems for a question mark
const CRAMPED = 0.7; // of a label's width
const caret = uprightLine("caret");
let drawnFrom = [];

/** Whether some label has much less room than it needs. */
export const isCramped = () => sheet.systems.some((system) => system.cramped);

export function drawLanes() {
  const sources = [store.state, store.work, store.changed, sheet.systems];
  if (sources.some((source, index) => source !== drawnFrom[index])) drawRows();
  drawnFrom = sources;
  const span = isBetweenLabels() ? { time: 0, to: 0 } : selectedSpan();
  for (const system of sheet.systems) showSelection(system, span);
  caret.moveTo(isBetweenLabels() ? store.time : null);
}

/** Only the systems that look different are touched. */
function drawRows() {
  const { state, piece, work } = store;
  const [flagged, disputed] = [new Set(work.findings.map((each) => each.start)), new Set(work.disputed)];
  const kinds = (label) => [
    label.author,
    label.doubt && (label.doubt.length > 1 ? "doubt deep" : "doubt"),
    flagged.has(label.start) && "flagged",
    disputed.has(label.start) && "disputed",
    store.changed.has(label.start) && "changed",
  ];
  const name = piece.rows.length ? state.analyst || "You" : "";
  for (const system of sheet.systems) {
    system.cramped = false;
    const own = rowHtml({ ...state.row, name }, system, kinds) + notesHtml(state.notes, system);
    system.beside ??= piece.rows.map((row) => rowHtml(row, system, () => [])).join("");
    const html = `<div class="own">${own}</div><div class="beside">${system.beside}</div>`;
    if (html !== system.html) system.rows.innerHTML = system.html = html;
  }
}

function showSelection(system, { time, to }) {
  const isSelected = time < system.end && system.start < to;
  if (!isSelected && !system.band) return;
  for (const cell of system.rows.querySelectorAll(".own .label")) {
    cell.classList.toggle("selected", time <= cell.dataset.time && cell.dataset.time < to);
  }
  system.band?.remove();
  system.band = null;
  if (isSelected) {
    const style = across(xOf(system, time) - sheet.em / 5, xOfEnd(system, to) - sheet.em / 5);
    system.section.insertAdjacentHTML("afterbegin", `<div class="band" style="${style}"></div>`);
    system.band = system.section.firstElementChild;
  }
}

function rowHtml(row, system, kinds) {
  const [first, last] = [system.start, system.end - 1].map((time) => lastUpTo(row.labels, time, (each) => each.start));
  const labels = row.labels.slice(Math.max(first, 0), last + 1).filter((each) => each.end > system.start);
  const cells = labels.map((label) => cellHtml(label, system, kinds(label)));
  const name = `<div class="name" title="${escaped(row.name)}"><span>${escaped(row.name)}</span></div>`;
  const lane = `<div class="lane">${name}${reminderHtml(labels[0], system)}${cells.join("")}</div>`;
  return lane + pedalsHtml(row.pedals, system) + cadencesHtml(row.cadences, system);
}

/** The key in force, under the clef. */
function reminderHtml(label, system) {
  if (!label?.key || (label.showsKey && label.start >= system.start)) return "";
  const right = percent(1 - xOf(system, system.start) + sheet.em / 2);
  return `<div class="reminder" style="right:${right}">(${escaped(label.key)})</div>`;
}

function cellHtml(label, system, kinds) {
  const [left, right] = [xOf(system, label.start), xOfEnd(system, label.end)];
  const isHeld = label.start < system.start;
  const room = (xOf(system, label.end) - left) / sheet.em;
  const share = room / (label.ems + GAP + MARK * label.doubt.length + (isHeld ? 0.7 : 0));
  system.cramped ||= !isHeld && share < CRAMPED && label.end < system.end;
  const text = isHeld ? `(${label.html})` : label.html + (label.doubt && `<em>${label.doubt}</em>`);
  const squeeze = share < 1 ? ` style="scale:${share.toFixed(2)} 1"` : "";
  return (
    `<div class="${["label", isHeld && "held", ...kinds].filter(Boolean).join(" ")}"` +
    ` data-time="${label.start}" title="${escaped(label.says)}" style="${across(left, right)}">` +
    (isHeld ? "" : '<span class="grip"></span>') +
    `<span class="text"${squeeze}>${isHeld && share < 1 ? "" : text}</span></div>`
  );
}

const line = (name, marks) => (marks.length ? `<div class="${name}">${marks.join("")}</div>` : "");

const within = (marks, system) => marks.filter(([time]) => system.start <= time && time < system.end);

function pedalsHtml(pedals, system) {
  const shown = pedals.filter(([start, end]) => start < system.end && system.start < end);
  return line("pedals", shown.map(([start, end, text]) =>
    `<div class="pedal${end > system.end ? " goes-on" : ""}" ` +
    `style="${across(xOf(system, start), xOfEnd(system, end))}"><span>${escaped(text)}</span></div>`));
}

function cadencesHtml(cadences, system) {
  return line("cadences", within(cadences, system).map(([time, text]) =>
    `<div class="cadence" style="left:${percent(xOf(system, time))}"><span>${escaped(text)}</span></div>`));
}

function notesHtml(notes, system) {
  return line("remarks", within(notes, system).map(([time, text], index, shown) => {
    const style = across(xOf(system, time), xOfEnd(system, shown[index + 1]?.[0] ?? system.end));
    return `<span title="${escaped(text)}" style="${style}">${escaped(text)}</span>`;
  }));
}
