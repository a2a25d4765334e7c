// Links to bars, the address, and the arrow keys.
import { barAt, goToBar, markBar, showSystem } from "./bars.js";
import { showTip } from "./tips.js";

const isShown = (element) => element.offsetParent !== null;
const shownIn = (parent, selector) => [...parent.querySelectorAll(selector)].filter(isShown);

/** The label that a link names, or else the one in force as the bar starts, or else the bar. */
function focusIn(bar, tip) {
  const labels = shownIn(bar.parentElement, ".label");
  const { left, right } = bar.getBoundingClientRect();
  const isInBar = (label) => {
    const edges = label.getBoundingClientRect();
    return edges.right > left + 1 && edges.left < right;
  };
  const named = labels.find((label) => label.getAttribute("aria-describedby") === tip);
  return named ?? labels.find(isInBar) ?? bar;
}

export function followAddress() {
  const bar = barAt(location.hash);
  if (bar) goToBar(bar, { focus: focusIn(bar), replace: true });
  else markBar(null);
  showTip(null);
}

window.addEventListener("hashchange", followAddress);

document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const bar = barAt(link.getAttribute("href"));
  goToBar(bar, { focus: focusIn(bar, link.dataset.tip) });
  if (link.closest("#keys")) showTip(null);
});

function neighbour(label, key) {
  const lanes = shownIn(label.closest(".lanes"), ".lane");
  const row = lanes.indexOf(label.parentElement);
  const labelsOf = (lane) => (lane ? [...lane.querySelectorAll(".label")] : []);
  if (key === "ArrowUp" || key === "ArrowDown") {
    const labels = labelsOf(lanes[row + (key === "ArrowUp" ? -1 : 1)]);
    return labels.findLast((each) => each.offsetLeft <= label.offsetLeft) ?? labels[0];
  }
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step) return undefined;
  const labels = [...document.querySelectorAll(".lanes")].flatMap((each) =>
    labelsOf(shownIn(each, ".lane")[row]),
  );
  return labels[labels.indexOf(label) + step];
}

document.addEventListener("keydown", (event) => {
  const label = event.target.closest(".label");
  if (!label || event.altKey || event.ctrlKey || event.metaKey) return;
  const next = neighbour(label, event.key);
  if (next) {
    event.preventDefault();
    showSystem(next);
    next.focus({ preventScroll: true });
  }
});
