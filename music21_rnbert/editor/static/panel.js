// The selection's notes, findings and other readings.
import { editHere, inTurn } from "./editing.js";
import { byId, element, numeral } from "./markup.js";
import { isBetweenLabels, labelAt, labels, selectedFindings, selectedSpan, store } from "./store.js";

let drawn = {};

export function drawPanel() {
  const { details, work } = store;
  if (!details || (drawn.details === details && drawn.work === work)) return;
  byId("advice").replaceChildren(
    ...selectedFindings().map((each, index) =>
      findingBox(each, () => inTurn(() => takeSuggestion(each)), index ? "" : "T")),
  );
  if (drawn.details !== details) {
    byId("about").replaceChildren(...about(details));
    byId("choices").replaceChildren(...details.choices.map(choiceButton));
    byId("note").textContent = details.note;
    byId("type").firstChild.textContent = isBetweenLabels() ? "Add chord" : "Type";
  }
  drawn = { details, work };
}

export function takeSuggestion({ edit, start, end, text }) {
  return editHere(edit, { time: start, to: end, text });
}

export function findingBox({ message, text }, onclick, keys) {
  const take = element("button", { onclick }, `Take ${text} `, keys && element("kbd", {}, keys));
  return element("div", { className: "finding" }, message, take);
}

function about({ place, keyName, html, tones, confidence }) {
  const where = element("small", {}, [place, keyName].filter(Boolean).join(" · "));
  if (store.anchor !== null) {
    const { time, to } = selectedSpan();
    const count = labels().filter(({ start }) => time <= start && start < to).length;
    return [where, element("span", {}, `${count} selected, to accept, delete or put in a key.`)];
  }
  if (isBetweenLabels()) return [where, element("span", {}, "Type a figure to add a chord at this note.")];
  const { author } = labelAt(store.time);
  const model = [author ? "in your key" : "the model’s", confidence && `${confidence} sure`];
  const whose = author === "persons" ? "yours" : model.filter(Boolean).join(", ");
  const figure = numeral(html);
  figure.classList.toggle("mine", author === "persons");
  return [where, figure, element("span", {}, tones, element("small", {}, ` · ${whose}`))];
}

function choiceButton({ html, tones, why, text }, index) {
  return element(
    "button",
    { title: `${text} (${tones}) ${why}`, onclick: () => inTurn(() => editHere("chord", { text })) },
    element("kbd", {}, `${index + 1}`),
    numeral(html),
    element("small", { className: "tones" }, tones),
    element("small", {}, why),
  );
}
