// A life: its timeline, people, values, graph and sources.

import { get, persona } from "./api.js";
import { button, count, el, fill } from "./dom.js";
import { editors } from "./edit.js";
import { graph } from "./graph.js";

const TABS = { timeline: "Timeline", people: "People", values: "Values", graph: "Graph", facts: "All facts", sources: "Sources" };
const INNER = { value: "What mattered to them", decision: "What they chose, and why", cognition: "What they thought and felt" };
const LISTED = 300;

export async function life({ root, name, part, signal, watch }) {
  const tab = part in TABS ? part : "timeline";
  const body = el("div");
  let sought = "";
  let building = false;

  async function load() {
    const [about, data] = await Promise.all([get(persona(name)), get(`${persona(name)}/life`)]);
    document.title = `${about.narrator}’s life · ThinkPersona`;
    data.byId = new Map(data.facts.map((fact) => [fact.id, fact]));
    fill(body, views(data, about, editors(name, data, load))[tab]());
    fill(root, el("div.page", {},
      el("h1", {}, about.narrator),
      el("p.muted", {}, "Words in quotation marks are from the record. A computer chose them and made the other notes, and it can be wrong. Open one to see the words around it, or to correct it."),
      el("nav.tabs", { "aria-label": "Parts of the life" }, Object.entries(TABS).map(([key, label]) =>
        el("a", { href: `#/life/${encodeURIComponent(name)}/${key}`, "aria-current": key === tab && "page" }, label))),
      body));
  }

  function views(data, about, edit) {
    function list(all) {
      // Several facts may come to the same sentence.
      const facts = [...Map.groupBy(all, (fact) => fact.sentence).values()].map(([first]) => first);
      return el("ul.facts", {}, facts.slice(0, LISTED).map((fact) => el("li", {},
        button([fact.sentence, fact.corrected && el("small.tag", {}, "corrected")], () => edit.open(fact), "fact"))),
      facts.length > LISTED && el("li.muted", {}, `${facts.length - LISTED} more. Search under All facts.`));
    }
    const orEmpty = (items, wrap, note) => (items.length ? wrap(items) : el("p.empty", {}, note));
    const people = data.entities.filter((entity) => entity.kind === "person")
      .sort((a, b) => Boolean(b.roles.length) - Boolean(a.roles.length) || b.facts.length - a.facts.length);
    return {
      timeline: () => orEmpty(
        [...Map.groupBy(data.facts.filter((fact) => fact.year), (fact) => fact.year)].sort(([a], [b]) => a - b),
        (years) => el("ol.timeline", {}, years.map(([year, facts]) => el("li", {}, el("h2", {}, `${year}`), list(facts)))),
        "Nothing with a date has been found. Undated memories are under All facts."),
      people: () => orEmpty(people, () => el("ul.cards", {}, people.slice(0, LISTED).map((person) => el("li.card", {},
        el("h2", {}, person.name),
        el("p.muted", {}, [...person.roles, ...person.aliases.map((alias) => `also “${alias}”`)].join(" · ")),
        list(person.facts.map((id) => data.byId.get(id))),
        el("div.actions", {},
          button("Rename", () => edit.rename(person), "quiet"),
          people.length > 1 && button("Same as…", () => edit.merge(person, people), "quiet"),
          person.facts.length > 1 && button("Two people", () => edit.split(person), "quiet"))))),
      "Nobody has been named in what was read so far."),
      values: () => orEmpty(
        Object.entries(INNER).map(([kind, title]) => [title, data.facts.filter((fact) => fact.kind === kind)])
          .filter(([, facts]) => facts.length),
        (groups) => groups.map(([title, facts]) => [el("h2", {}, title), list(facts)]),
        "No values or decisions have been found so far."),
      graph: () => orEmpty(data.entities, () => graph(data, about.narrator, list, signal), "There is nobody and no place to draw yet."),
      facts() {
        const found = el("div");
        const search = () => fill(found, orEmpty(
          data.facts.filter((fact) => `${fact.sentence} ${fact.quote}`.toLowerCase().includes(sought.toLowerCase())),
          list, "No fact has those words."));
        const oninput = (event) => search((sought = event.target.value));
        return [el("input", { type: "search", "aria-label": "Search the facts", placeholder: "Search", value: sought, oninput }), search()];
      },
      sources: () => el("ul.cards", {}, data.sources.map((source) => el("li.card", {},
        el("h2", {}, source.name),
        el("p.muted", {}, count(data.facts.filter((fact) => fact.source === source.name).length, "fact"),
          source.recorded && ` · recorded in ${source.recorded}`),
        el("div.actions", {},
          el("a.button", { href: `#/speakers/${encodeURIComponent(name)}/${encodeURIComponent(source.name)}` }, "Who says what"),
          button("Forget this source", () => edit.forgetSource(source), "quiet"))))),
    };
  }

  await load();
  watch(({ personas }) => {
    const running = Boolean(personas.find((p) => p.name === name)?.job?.running);
    if (building && !running) load();
    building = running;
  });
}
