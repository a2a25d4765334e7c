// Playing a passage, with a cursor.
import { byId } from "./markup.js";
import { reveal, systemAt, uprightLine } from "./score.js";
import { ask } from "./server.js";
import { lastUpTo } from "./store.js";
import { now, silence, strike } from "./synth.js";

const LEAD = 0.06; // seconds before the first note
const AHEAD = 1.5; // seconds of notes handed over early, since a hidden tab's timers are slow
const CHORD_LENGTH = 1.6; // seconds
const cursor = uprightLine("cursor");
let sound; // the server's `notes` and `clock`
let playing = null;

export const isPlaying = () => playing !== null;

/** Read one column of the clock, ticks (0) or seconds (1), as the other. */
function convert(value, from) {
  const { clock } = sound;
  const index = Math.min(Math.max(lastUpTo(clock, value, (row) => row[from]), 0), clock.length - 2);
  const [a, b] = [clock[index], clock[index + 1]];
  return a[1 - from] + ((b[1 - from] - a[1 - from]) * (value - a[from])) / (b[from] - a[from] || 1);
}

export async function play({ time, to }) {
  now();
  sound ??= await ask("sound");
  begin(convert(time, 0), convert(to, 0));
}

function begin(from, until) {
  stop();
  const [speed, began] = [byId("tempo").value / 100, now() + LEAD];
  const due = (seconds) => began + (Math.min(Math.max(seconds, from), until) - from) / speed;
  const notes = sound.notes.filter(([start, end]) => start < until - 0.002 && end > from + 0.002).reverse();
  const position = () => from + Math.max(now() - began, 0) * speed;
  const schedule = () => {
    while (notes.length && due(notes.at(-1)[0]) < now() + AHEAD) {
      const [start, end, pitch] = notes.pop();
      strike(pitch, due(start), due(end));
    }
    if (position() >= until) stop({ lettingRing: true });
  };
  playing = { position, until, timer: setInterval(schedule, 100) };
  byId("play").textContent = "■ Stop";
  schedule();
  follow(playing);
}

function follow(run, shown) {
  if (run !== playing || !run) return;
  const time = convert(Math.min(run.position(), run.until - 0.001), 1);
  cursor.moveTo(time);
  if (systemAt(time) !== shown) reveal(time);
  requestAnimationFrame(() => follow(run, systemAt(time)));
}

export function stop({ lettingRing = false } = {}) {
  if (!lettingRing) silence();
  clearInterval(playing?.timer);
  playing = null;
  cursor.moveTo(null);
  byId("play").textContent = "▶ Play";
}

export function playChord(pitches) {
  stop();
  const start = now() + LEAD;
  for (const pitch of pitches) strike(pitch, start, start + CHORD_LENGTH);
}

byId("tempo").oninput = ({ target }) => {
  byId("tempo-shown").value = `${target.value}%`;
  if (playing) begin(playing.position(), playing.until);
};
