// The report: the engraving that suits the window, and whose non-chord tones are ringed.
import { markBar, showSystem, windowTop } from "./bars.js";
import { followAddress } from "./links.js";
import { showComparison } from "./steps.js";
import { showTip } from "./tips.js";

const tones = document.getElementById("tones");
const phone = matchMedia("screen and (width < 720px)"); // as in page.css
const wideScore = document.querySelector("main");
const narrowScore = document.getElementById("narrow").content.firstElementChild;

function showTones() {
  for (const head of document.querySelectorAll("[data-outside]")) {
    head.classList.toggle("outside", head.dataset.outside.split(" ").includes(tones.value));
  }
  document.getElementById("whose-tones").textContent = tones.selectedOptions[0].textContent;
}

function showScore(score = phone.matches ? narrowScore : wideScore) {
  if (score !== document.querySelector("main")) {
    const found = document.querySelector(".bar.found")?.id;
    showTip(null);
    document.querySelector("main").replaceWith(score);
    markBar(found ? document.getElementById(found) : null);
  }
  showTones();
  showComparison();
}

// Turning a phone round changes the engraving, and the reader stays at the same bar.
let reading = null;
let readingWidth = innerWidth;
window.addEventListener("scroll", () => {
  if (innerWidth !== readingWidth) return;
  const isAhead = (system) => system.getBoundingClientRect().bottom > windowTop();
  const system = [...document.querySelectorAll(".system")].find(isAhead);
  const isAtTop = document.querySelector("header").getBoundingClientRect().bottom > 0;
  reading = isAtTop ? null : system?.querySelector(".bar").id;
});
window.addEventListener("resize", () => {
  if (innerWidth === readingWidth) return;
  readingWidth = innerWidth;
  showScore();
  if (reading) showSystem(document.getElementById(reading));
});

tones.addEventListener("change", showTones);
window.addEventListener("beforeprint", () => showScore(wideScore));
window.addEventListener("afterprint", () => showScore());
// After Back, the browser restores the controls only when this script has run.
window.addEventListener("pageshow", () => showScore());
// The browser's own jump to a bar comes first, and leaves it under the top bar.
window.addEventListener("load", () => {
  const [visit] = performance.getEntriesByType("navigation");
  if (visit?.type !== "back_forward") requestAnimationFrame(followAddress);
});
showScore();
