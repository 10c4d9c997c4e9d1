// What the record lacks, as a sheet to print and take to the next interview.

import { get, persona } from "./api.js";
import { button, el, fault, fill } from "./dom.js";

export function gaps(name) {
  const sheet = el("div", {}, el("p.empty.waiting", {}, "Trying the unanswered questions again"));
  get(`${persona(name)}/gaps`).then(({ topics, unanswered, questions }) => fill(sheet,
    el("div.bar", {}, el("h2", {}, "Questions for the next interview"),
      questions.length > 0 && button("Print", () => print(), "unprinted")),
    el("p.muted.unprinted", {}, questions.length
      ? "Questions that a chat couldn’t answer come first. Ask them here, or record the answers and add the file in the Library."
      : "There is nothing left to ask. A question that a chat can’t answer will appear here."),
    name !== "example" && el("p.unprinted", {}, el("a.button.primary", { href: `#/interview/${encodeURIComponent(name)}` }, "Ask them now")),
    el("ol.asking", {}, questions.map((question) => el("li", {}, question))),
    unanswered.length > 0 && el("div.unprinted", {}, el("h2", {}, "Not answered in saved conversations"),
      el("ul", {}, unanswered.map((question) => el("li", {}, question)))),
    topics.length > 0 && [el("h2", {}, "Topics with no story"), el("p", {}, topics.join(", "))]),
  (error) => fill(sheet, fault(error.message)));
  return sheet;
}
