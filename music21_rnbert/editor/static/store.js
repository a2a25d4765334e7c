// All that the page knows. Times are the server's ticks.

export const store = {
  piece: null, // what no edit changes
  state: null, // the analysis, as last saved
  work: { findings: [], disputed: [] },
  time: 0, // the selected moment
  anchor: null, // the other end of a selected passage
  details: null, // about the selected moment
  changed: new Set(), // the starts of the labels that the model has just changed
  stopped: false,
};

const listeners = [];

export function onChange(listener) {
  listeners.push(listener);
}

export function update(changes) {
  Object.assign(store, changes);
  for (const listener of listeners) listener();
}

/** The index of the last of some sorted items that starts at or before `time`, or -1. */
export function lastUpTo(items, time, startOf = (item) => item) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (startOf(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

export const labels = () => store.state.row.labels;

export function labelAt(time) {
  const label = labels()[lastUpTo(labels(), time, (each) => each.start)];
  return label && time < label.end ? label : undefined;
}

/** The bar around a moment, whole even if a repeat sign splits it. */
export function barAt(time) {
  const { bars } = store.piece;
  let first = lastUpTo(bars, time, ([, start]) => start);
  let last = first;
  const [name] = bars[first];
  while (bars[first - 1]?.[0] === name) first--;
  while (bars[last + 1]?.[0] === name) last++;
  return { name, start: bars[first][1], end: bars[last][2] };
}

export const pieceEnd = () => store.piece.bars.at(-1)[2];

/** From the first selected label to the end of the last. */
export function selectedSpan() {
  const [first, last] = [store.time, store.anchor ?? store.time].sort((a, b) => a - b);
  return { time: labelAt(first)?.start ?? first, to: labelAt(last)?.end ?? barAt(last).end };
}

/** Whether the selection is a note at which no label starts. */
export const isBetweenLabels = () => store.anchor === null && labelAt(store.time)?.start !== store.time;

export const selectedFindings = () =>
  store.work.findings.filter(({ start, end }) => start <= store.time && store.time < end);
