// Going to a bar: a `.bar` within a `.system`. A `#top-bar` may cover the top of the window.

const SYSTEM_GAP = 8;
const ROOM_FOR_BOX = 200; // under the rows, where a box hides none of their music

/** Where the uncovered part of the window begins, once the page has been scrolled. */
export function windowTop() {
  return document.getElementById("top-bar")?.offsetHeight ?? 0;
}

/** Scroll to an element's system unless all of it shows. Of a tall one, the rows count most. */
export function showSystem(element) {
  const { top, bottom } = element.closest(".system").getBoundingClientRect();
  const above = top - windowTop() - SYSTEM_GAP;
  const below = bottom - document.documentElement.clientHeight + SYSTEM_GAP;
  if (above < 0 || below > -ROOM_FOR_BOX) window.scrollBy(0, Math.max(above, below));
}

/** Outline one bar, or none. */
export function markBar(bar) {
  document.querySelector(".bar.found")?.classList.remove("found");
  bar?.classList.add("found");
}

/**
 * Show and outline a bar, give the focus to it or to `focus`, and put its id in the address.
 * With `replace`, Back does not stop at the place that is left.
 */
export function goToBar(bar, { focus = bar, replace = false } = {}) {
  const address = `#${encodeURIComponent(bar.id)}`;
  // A notebook's frame has no address of its own.
  if (location.protocol !== "about:" && location.hash !== address) {
    history[replace ? "replaceState" : "pushState"](null, "", address);
  }
  showSystem(bar);
  markBar(bar);
  focus.focus({ preventScroll: true });
}

/** The bar that an address such as `#m12` names, if there is one. */
export function barAt(hash) {
  const bars = [...document.querySelectorAll(".bar")];
  return bars.find((bar) => `#${encodeURIComponent(bar.id)}` === hash || `#${bar.id}` === hash);
}
