// A life's periods, stories and sentences. Each opens the transcript at its words.

import { button, el, fill } from "./dom.js";
import { openTranscript } from "./transcript.js";

const KINDS = { home: "Homes", school: "Schools", job: "Work", marriage: "Marriage" };
const LISTED = 300;

const years = ({ start, end }) => (start && end && start !== end ? `${start}–${end}` : `${start ?? (end ? `until ${end}` : "")}`);
const opener = (name, part, label, kind = "fact") =>
  el("li", {}, button(label, () => openTranscript(name, part.at), kind));

export const quotations = (name, said) =>
  el("ul.facts", {}, said.map((each) => opener(name, each, `“${each.text}”`)));

export function course(name, periods) {
  const kinds = Map.groupBy(periods, (period) => period.kind);
  return kinds.size > 0 && el("ul.course", {}, Object.entries(KINDS).map(([kind, title]) => kinds.has(kind) &&
    el("li.card", {}, el("h2", {}, title), el("ol.facts", {}, kinds.get(kind).map((period) =>
      opener(name, period, [el("small", {}, years(period)), period.what]))))));
}

export function stories(name, all) {
  const found = el("div");
  function search(sought = "") {
    const matches = all.filter((story) => [story.title, story.opening, story.year, ...story.topics].join(" ").toLowerCase().includes(sought));
    return fill(found,
      el("ul", {}, matches.slice(0, LISTED).map((story) => opener(name, story, [
        el("strong", {}, story.title),
        el("span", {}, `“${story.opening}”`),
        el("small", {}, [story.year, ...story.topics, story.at.source].filter(Boolean).join(" · ")),
      ], "fact.story"))),
      matches.length > LISTED && el("p.muted", {}, `${matches.length - LISTED} more. Search to find them.`),
      !matches.length && el("p.empty", {}, "No story has those words in its title, opening or topics."));
  }
  const oninput = (event) => search(event.target.value.toLowerCase());
  return [el("input", { type: "search", "aria-label": "Search the stories", placeholder: "A topic, a year or a word", oninput }), search()];
}
