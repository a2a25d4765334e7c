// The one box, which tells of the label that was last pointed at or given the focus.
import { placeBox } from "./boxes.js";

const tipBox = document.getElementById("box");
let described = null;
let pointed = null;

/** Open the box at a label, or close it. */
export function showTip(label) {
  described = label;
  tipBox.hidden = !label;
  if (!label) return;
  tipBox.innerHTML = document.getElementById(label.getAttribute("aria-describedby")).innerHTML;
  followLabel();
}

function followLabel() {
  if (!described) return;
  const { top, bottom } = described.getBoundingClientRect();
  tipBox.hidden = bottom <= 0 || top >= innerHeight;
  placeBox(tipBox, described, described.closest(".lanes"));
}

// Not `pointerover`, which also comes when the keys scroll the page under a resting pointer.
document.addEventListener("pointermove", (event) => {
  const label = event.target.closest(".label");
  if (label !== pointed && (label || described === pointed)) showTip(label);
  pointed = label;
});
document.addEventListener("pointerdown", (event) => showTip(event.target.closest(".label")));
document.addEventListener("focusin", (event) => showTip(event.target.closest(".label")));
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") showTip(null);
});
window.addEventListener("scroll", followLabel);
window.addEventListener("resize", followLabel);
