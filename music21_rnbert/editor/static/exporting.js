// Downloads of the analysis in other formats.
import { inTurn } from "./editing.js";
import { byId, element, notify } from "./markup.js";
import { ask } from "./server.js";

async function download(suffix) {
  notify("Exporting…", { stays: true });
  const { name, content, notices } = await ask("export", { suffix });
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  notify([`${name} is among your downloads.`, ...notices].join("\n"), { stays: notices.length > 0 });
}

export function offerExports(formats) {
  byId("export").querySelector("div").append(
    ...Object.entries(formats).map(([suffix, name]) =>
      element("button", { onclick: () => inTurn(() => download(suffix)) }, name)),
  );
}
