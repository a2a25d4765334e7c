// Small helpers for the document. Only a numeral's `html`, which the server escapes, is markup.

export const byId = (id) => document.getElementById(id);

export function element(name, properties = {}, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children.filter((child) => child));
  return made;
}

export const numeral = (html) => element("span", { className: "numeral", innerHTML: html });

export const escaped = (text) => text.replace(/[&<>"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export const percent = (share) => `${(100 * share).toFixed(2)}%`;

export const across = (left, right) => `left:${percent(left)};width:${percent(Math.max(right - left, 0))}`;

let noticeTimer;

/** Say something for long enough to read it, or with `stays` until it is clicked or replaced. */
export function notify(text, { stays = false } = {}) {
  const notice = Object.assign(byId("notice"), { textContent: text, hidden: !text });
  notice.onclick = () => notify("");
  clearTimeout(noticeTimer);
  if (text && !stays) noticeTimer = setTimeout(notice.onclick, 2500 + 50 * text.length);
}
