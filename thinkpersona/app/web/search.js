// Searching the transcripts.

import { get, persona, query } from "./api.js";
import { el, fault, fill } from "./dom.js";
import { quotations } from "./outline.js";

function marked(text, sought) {
  const wanted = sought.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const isWanted = (word) => wanted.some((each) => word === each || (each.length > 3 && word.startsWith(each)));
  return text.split(/([\p{L}\p{N}]+)/u).map((part) => (isWanted(part.toLowerCase()) ? el("mark", {}, part) : part));
}

export function transcriptSearch(name) {
  const found = el("div", { "aria-live": "polite" });
  let latest = "";
  async function oninput(event) {
    const sought = (latest = event.target.value.trim());
    const shown = await get(`${persona(name)}/search${query({ sought })}`).then(
      (said) => (said.length ? quotations(name, said, Infinity, (text) => marked(text, sought)) : sought && el("p.empty", {}, "Nothing was found. Try a whole word, or another one.")),
      (error) => fault(error.message));
    if (sought === latest) fill(found, shown);
  }
  return [el("input", { type: "search", "aria-label": "Search their words", placeholder: "A name, a place or any word", oninput }), found];
}
