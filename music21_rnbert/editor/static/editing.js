// Edits and selections, strictly in the order in which the user made them.
import { notify } from "./markup.js";
import { reveal } from "./score.js";
import { ask, Refusal, request, Silence } from "./server.js";
import { store, update } from "./store.js";

const CHECK_AFTER = 300; // ms without an edit, since the check would slow the next one
const MARKED_FOR = 2500; // ms, as in editor.css
let queue = Promise.resolve();
let [waiting, failures] = [0, 0];
let checking, checkTimer, markTimer;

export const isBusy = () => waiting > 0;

/** Do a job after those before it. If one fails, those behind it were meant for something else. */
export function inTurn(job) {
  const failuresBefore = failures;
  document.body.ariaBusy = ++waiting > 0;
  queue = queue
    .then(() => failures === failuresBefore && job())
    .catch((error) => {
      failures++;
      explain(error);
    })
    .finally(() => (document.body.ariaBusy = --waiting > 0));
}

export function explain(error) {
  if (error instanceof Silence) update({ stopped: true });
  else if (error instanceof Refusal) notify(error.message);
  else reportError(error);
}

export async function select(time, anchor = null) {
  update({ time, anchor });
  reveal(time);
  update({ details: await ask("details", { time }) });
}

/** Make an edit at the selection, unless `body` gives another time. */
export async function edit(name, body = {}) {
  const asked = { edit: name, revision: store.state.revision, time: store.time, ...body };
  const answer = await request("edit", asked);
  if (answer.state) show(answer.state, !answer.error && name !== "undo" && name !== "redo");
  if (answer.error) {
    if (answer.state) await select(store.time);
    throw new Refusal(answer.error);
  }
  return answer.selection;
}

/** Edit, and then select the label that is now at the place of the edit. */
export async function editHere(name, body) {
  update({ ...(await edit(name, body)), anchor: null });
  reveal(store.time);
}

/** Take up what another tab or another program has changed. */
export async function refresh() {
  const { state } = await ask("state", { revision: store.state?.revision });
  if (store.stopped) update({ stopped: false });
  if (!state) return;
  show(state);
  update({ details: await ask("details", { time: store.time }) });
}

function show(state, isFollowed = false) {
  const before = new Map(store.state?.row.labels.map((label) => [label.start, label]));
  const isSame = (label) => before.get(label.start)?.says === label.says;
  const changed = store.state ? state.row.labels.filter((label) => !isSame(label)) : [];
  const untouched = new Set(state.row.labels.filter(isSame).map((label) => label.start));
  const work = {
    findings: store.work.findings.filter((finding) => untouched.has(finding.start)),
    disputed: store.work.disputed.filter((time) => untouched.has(time)),
  };
  const isFirst = !store.state;
  update({ state, work, changed: new Set(changed.map((label) => label.start)) });
  const followed = changed.filter((label) => label.author !== "persons").length;
  const remark = isFollowed && followed ? `The model changed ${followed} of its labels to match.` : "";
  notify(state.notices.join("\n") || remark, { stays: state.notices.length > 0 });
  clearTimeout(markTimer);
  markTimer = setTimeout(() => update({ changed: new Set() }), MARKED_FOR);
  clearTimeout(checkTimer);
  if (!isFirst) checkTimer = setTimeout(() => check().catch(explain), CHECK_AFTER);
}

/** Bring the findings and the disagreements up to date. */
export async function check() {
  while (checking) await checking; // several at once would hold up the edits
  if (store.work.revision === store.state.revision) return;
  checking = ask("work_left").finally(() => (checking = null));
  const work = await checking;
  if (work.revision === store.state.revision) update({ work });
}
