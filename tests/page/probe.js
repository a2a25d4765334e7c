// Use the page as a reader would, and leave what was seen in the title.
window.addEventListener("load", () => {
  const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const shown = (element) => element.getClientRects().length > 0;
  const press = (key) =>
    document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const seen = { title: document.title, fetched: performance.getEntriesByType("resource").length };

  seen.labels = all(".text").length;
  seen.collisions = all(".lane").flatMap((lane) => {
    const texts = all(".text", lane);
    const limit = (i) => (texts[i + 1] ? box(texts[i + 1]).left : box(lane).right);
    return texts.filter((each, i) => box(each).right > limit(i)).map((each) => each.textContent);
  });
  seen.squeezed = all(".text[style]").length;

  const [first, second] = all(".label");
  seen.tipsAtRest = all(".tip").filter(shown).length;
  first.focus();
  seen.tipOnFocus = all(".tip").filter(shown).map((tip) => tip.parentElement === first);
  press("ArrowRight");
  seen.arrowRight = document.activeElement === second;
  press("ArrowDown");
  seen.rowBelow = document.activeElement.parentElement.ariaLabel;

  const link = all("#keys a").findLast((each) => each.title);
  link.click();
  const system = document.querySelector(link.hash).closest(".system");
  const keys = document.getElementById("keys");
  seen.jumped = scrollY > 0 && box(system).top >= box(keys).bottom && box(system).top < innerHeight;

  const tones = document.getElementById("tones");
  seen.tones = all(".outside").length;
  tones.value = "none";
  tones.dispatchEvent(new Event("change"));
  seen.tonesHidden = all(".outside").length;
  document.title = JSON.stringify(seen);
});
