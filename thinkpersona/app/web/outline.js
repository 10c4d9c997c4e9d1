// A life's periods, stories and sentences. Each opens the transcript at its words.

import { button, capital, el, few, fill, unquoted } from "./dom.js";
import { openTranscript } from "./transcript.js";

const KINDS = { home: "Homes", school: "Schools", job: "Work", marriage: "Marriage" };
const [STORIES, TOPICS] = [30, 8]; // shown at first

const years = ({ start, end }) => (start && end && start !== end ? `${start}–${end}` : `${start ?? (end ? `until ${end}` : "")}`);
const opener = (name, part, label, kind = "fact") =>
  el("li", {}, button(label, () => openTranscript(name, part.at), kind));

export const quotations = (name, said, most = Infinity, shown = (text) => text) =>
  few("ul.facts", said.map((each) => opener(name, each, el("q", {}, shown(unquoted(each.text))))), most);

export function course(name, periods) {
  // One sentence may tell of two homes.
  const told = Map.groupBy(periods, (period) => `${period.kind} ${period.text}`);
  const kinds = Map.groupBy([...told.values()].map(([first]) => first), (period) => period.kind);
  return kinds.size > 0 && el("ul.course", {}, Object.entries(KINDS).map(([kind, title]) => kinds.has(kind) &&
    el("li.card", {}, el("h2", {}, title), few("ol.facts", kinds.get(kind).map((period) =>
      opener(name, period, [el("small", {}, years(period)), period.text])), 4))));
}

export const storyRow = (name, story) => opener(name, story, [
  el("strong", {}, story.title),
  el("q", {}, unquoted(story.opening)),
  el("small", {}, [story.year, ...story.topics.slice(0, 3)].filter(Boolean).join(" · ")),
], "fact.story");

export function stories(name, all) {
  const found = el("div");
  let [topic, sought] = ["", ""];
  const told = Map.groupBy(all.flatMap((story) => story.topics), (each) => each);
  const chips = [["", all], ...[...told].sort(([, a], [, b]) => b.length - a.length)].map(([value, { length }]) =>
    button([capital(value || "all"), " ", el("small", {}, `${length}`)], () => search((topic = value)), "chip", { value }));
  function search() {
    const matches = all.filter((story) => (!topic || story.topics.includes(topic))
      && [story.title, story.opening, story.year, ...story.topics].join(" ").toLowerCase().includes(sought));
    for (const chip of chips) chip.setAttribute("aria-pressed", chip.value === topic);
    return fill(found,
      few("ul", matches.map((story) => storyRow(name, story)), STORIES),
      !matches.length && el("p.empty", {}, all.length ? "No story has those words in its title or opening. Search looks through all that they said." : "No stories have been found so far."));
  }
  const oninput = (event) => search((sought = event.target.value.trim().toLowerCase()));
  return [
    el("div", { role: "group", "aria-label": "Topics" }, few("ul.chips", chips.map((chip) => el("li", {}, chip)), TOPICS)),
    el("input", { type: "search", "aria-label": "Search the stories", placeholder: "A year or a word", oninput }),
    search(),
  ];
}
