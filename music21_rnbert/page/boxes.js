// Placing a box inside the window.

const BOX_GAP = 4;

/**
 * Put a visible box with `position: fixed` under `anchor`, or over it if only that has room.
 * It also keeps clear of `around`, such as all the rows of a system, where it can.
 */
export function placeBox(box, anchor, around = anchor) {
  const { clientWidth, clientHeight } = document.documentElement;
  box.style.maxHeight = `${clientHeight - 2 * BOX_GAP}px`;
  box.style.overflowY = "auto";
  box.style.left = box.style.top = "0";
  const { width, height } = box.getBoundingClientRect();
  const [near, far] = [anchor, around].map((each) => each.getBoundingClientRect());
  const clamp = (value, most) => Math.max(BOX_GAP, Math.min(value, most - BOX_GAP));
  const inside = (top) => clamp(top, clientHeight - height);
  const tops = [far, near].flatMap((each) => [each.bottom + BOX_GAP, each.top - BOX_GAP - height]);
  box.style.top = `${tops.find((top) => top === inside(top)) ?? inside(tops[0])}px`;
  box.style.left = `${clamp(near.left, clientWidth - width)}px`;
}
