// Moving the selection.
import { select } from "./editing.js";
import { notify } from "./markup.js";
import { nearestMoment, sheet, systemAt, xOf } from "./score.js";
import { labelAt, labels, store } from "./store.js";

/** The nearest of some sorted times after `from` or, with a step of -1, before it. */
export function beyond(times, step, from = store.time) {
  return step > 0 ? times.find((time) => time > from) : times.findLast((time) => time < from);
}

export const starts = () => labels().map((label) => label.start);

export const toLabelAt = (time) => select(labelAt(time)?.start ?? time);

export const byLabel = (step) => select(beyond(starts(), step) ?? store.time);

export const byNote = (step) => select(beyond(store.piece.moments, step) ?? store.time);

export function extend(step) {
  const [time, anchor] = [beyond(starts(), step) ?? store.time, store.anchor ?? store.time];
  return select(time, time === anchor ? null : anchor);
}

export function bySystem(step) {
  const here = systemAt(store.time);
  const there = here && sheet.systems[sheet.systems.indexOf(here) + step];
  if (!there) return;
  const time = nearestMoment(there, xOf(here, store.time));
  const inThere = starts().filter((start) => there.start <= start && start < there.end);
  return select(inThere.findLast((start) => start <= time) ?? inThere[0] ?? time);
}

/** Go to the next of some places, starting again at the end of the piece. */
export function stepThrough(times, step, what) {
  if (!times.length) return notify(`There are no ${what}.`);
  return select(beyond(times, step) ?? times.at(step > 0 ? 0 : -1));
}
