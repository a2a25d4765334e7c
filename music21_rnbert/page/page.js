"use strict";

// Within a notebook's frame, a plain link to a bar would load the notebook's own address.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link) return;
  event.preventDefault();
  const bar = document.getElementById(link.getAttribute("href").slice(1));
  const top = bar.closest(".system").getBoundingClientRect().top;
  window.scrollBy(0, top - document.getElementById("keys").offsetHeight - 8);
  document.querySelector(".bar.found")?.classList.remove("found");
  bar.classList.add("found");
  bar.focus({ preventScroll: true });
});

const tones = document.getElementById("tones");
function showTones() {
  for (const head of document.querySelectorAll("[data-outside]")) {
    head.classList.toggle("outside", head.dataset.outside.split(" ").includes(tones.value));
  }
  document.getElementById("whose-tones").textContent = tones.selectedOptions[0].textContent;
}
tones.addEventListener("change", showTones);
showTones();

// The arrow keys go along a row and between rows.
function neighbour(label, key) {
  const lanes = [...label.closest(".lanes").querySelectorAll(".lane")];
  const row = lanes.indexOf(label.parentElement);
  const labelsOf = (lane) => (lane ? [...lane.querySelectorAll(".label")] : []);
  if (key === "ArrowUp" || key === "ArrowDown") {
    const labels = labelsOf(lanes[row + (key === "ArrowUp" ? -1 : 1)]);
    return labels.findLast((each) => each.offsetLeft <= label.offsetLeft) ?? labels[0];
  }
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (!step) return undefined;
  const labels = [...document.querySelectorAll(".lanes")].flatMap((each) =>
    labelsOf(each.querySelectorAll(".lane")[row]),
  );
  return labels[labels.indexOf(label) + step];
}

document.addEventListener("keydown", (event) => {
  const label = event.target.closest(".label");
  if (!label || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Escape") label.blur();
  const next = neighbour(label, event.key);
  if (next) {
    event.preventDefault();
    next.focus();
  }
});
