// Stepping through the disagreements, among all the rows or among the analysts alone.
import { goToBar, windowTop } from "./bars.js";

const withModel = document.getElementById("with-model");
const stepCount = document.getElementById("count");
let visited = null;

const edges = (element) => element.getBoundingClientRect();

/** The order of reading: positive if `one` comes after `other`. */
function order(one, other) {
  const [first, second] = [one, other].map((each) => edges(each.closest(".system")).top);
  return first - second || edges(one).left - edges(other).left || edges(one).top - edges(other).top;
}

function stops() {
  const among = withModel?.checked === false ? "analysts" : "all";
  return [...document.querySelectorAll(`.opens-${among}`)];
}

export function showComparison() {
  if (!stepCount) return;
  document.body.classList.toggle("without-model", withModel?.checked === false);
  const count = stops().length;
  stepCount.textContent = `${count || "No"} disagreement${count === 1 ? "" : "s"}`;
  for (const button of document.querySelectorAll("#steps button")) button.disabled = !count;
}

/** Go on from the last label visited or, if the reader has scrolled away, from what is in sight. */
function stepBy(way) {
  const labels = stops().sort(order);
  if (!labels.length) return;
  const inSight = visited && edges(visited).bottom > windowTop() && edges(visited).top < innerHeight;
  const side = (label) => (inSight ? order(label, visited) : edges(label).bottom - windowTop());
  const label =
    way > 0
      ? (labels.find((each) => side(each) > 0) ?? labels[0])
      : (labels.findLast((each) => side(each) < 0) ?? labels.at(-1));
  const bars = [...label.closest(".lanes").querySelectorAll(".bar")];
  const bar = bars.findLast((each) => edges(each).left <= edges(label).left + 1) ?? bars[0];
  goToBar(bar, { focus: label, replace: true });
  stepCount.textContent = `Disagreement ${labels.indexOf(label) + 1} of ${labels.length}`;
}

if (stepCount) {
  withModel?.addEventListener("change", showComparison);
  document.getElementById("previous").addEventListener("click", () => stepBy(-1));
  document.getElementById("next").addEventListener("click", () => stepBy(1));
  document.addEventListener("focusin", (event) => {
    visited = event.target.closest(".label") ?? visited;
  });
  document.addEventListener("keydown", (event) => {
    const way = { n: 1, p: -1 }[event.key.toLowerCase()];
    const isTaken = event.altKey || event.ctrlKey || event.metaKey || event.target.closest("select");
    if (way && !isTaken) stepBy(way);
  });
}
