// What stands above the score: the work that is left, and whether it is saved.
import { isCramped } from "./lanes.js";
import { across, byId, percent } from "./markup.js";
import { labels, pieceEnd, store } from "./store.js";

const button = (action) => document.querySelector(`[data-action=${action}]`);

export function drawHeader() {
  const { piece, state, work, stopped } = store;
  const own = labels().filter((label) => label.author === "persons").length;
  const isDone = own === labels().length;
  byId("reviewed").textContent = `${own} of ${labels().length} reviewed`;
  byId("doubts").textContent = labels().filter((label) => label.doubt).length;
  if (work.revision === state.revision) {
    byId("findings").textContent = work.findings.length;
    byId("disputes").textContent = work.disputed.length;
  }
  button("nextDispute").hidden = !piece.rows.length;
  button("sign").hidden = !isDone || Boolean(state.analyst);
  button("respace").hidden = !isCramped();
  button("undo").disabled = !state.canUndo;
  button("redo").disabled = !state.canRedo;

  const problem = stopped
    ? `The editor has stopped. All that you see here is saved in ${piece.file}; run rnbert edit again to go on.`
    : state.problem;
  Object.assign(byId("problem"), { textContent: problem, hidden: !problem });
  byId("saved").textContent = problem ? "" : `✓ Saved in ${piece.file}`;
  byId("overview").innerHTML = `${overview()}<i class="here" style="left:${percent(store.time / pieceEnd())}"></i>`;
}

function overview() {
  const runs = [];
  for (const { start, end, author, doubt } of labels()) {
    const kind = author === "persons" ? author : doubt && "unsure";
    if (runs.at(-1)?.kind === kind) runs.at(-1).end = end;
    else runs.push({ kind, start, end });
  }
  const shown = runs.filter(({ kind }) => kind);
  return shown.map(({ kind, start, end }) => `<i class="${kind}" style="${across(start / pieceEnd(), end / pieceEnd())}"></i>`).join("");
}
