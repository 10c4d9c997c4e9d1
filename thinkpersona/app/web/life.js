// A life: its timeline, stories, people, values, graph, sources and gaps.

import { get, persona } from "./api.js";
import { button, capital, count, el, few, fill } from "./dom.js";
import { editors } from "./edit.js";
import { gaps } from "./gaps.js";
import { graph } from "./graph.js";
import { course, quotations, stories, storyRow } from "./outline.js";
import { transcriptSearch } from "./search.js";

const TABS = { stories: "Stories", timeline: "Timeline", people: "People", search: "Search", values: "Values", graph: "Graph", facts: "All facts", sources: "Sources", gaps: "Still to ask" };
const INNER = { value: "What mattered to them", decision: "What they chose, and why", cognition: "What they thought and felt" };
const FROM_FACTS = ["timeline", "values", "graph", "facts"];
const [LISTED, ON_A_CARD] = [300, 2];

export async function life({ root, name, part, signal, watch }) {
  const tab = part in TABS ? part : "stories";
  const body = el("div");
  const unread = el("p.warning", { hidden: true });
  let sought = "";
  let building = false;

  async function load() {
    const [about, data] = await Promise.all([get(persona(name)), get(`${persona(name)}/life`)]);
    document.title = `${about.narrator}’s life · ThinkPersona`;
    data.byId = new Map(data.facts.map((fact) => [fact.id, fact]));
    fill(body, views(data, about, editors(name, data, reload))[tab]());
    fill(root, el("div.page", {},
      el("div.bar", {}, el("h1", {}, about.narrator),
        el("a.button.unprinted", { href: `${persona(name)}/book`, download: true }, "Download the book")),
      el("nav.tabs", { "aria-label": "Parts of the life" }, Object.entries(TABS).map(([key, label]) =>
        el("a", { href: `#/life/${encodeURIComponent(name)}/${key}`, "aria-current": key === tab && "page" }, label))),
      FROM_FACTS.includes(tab) && unread,
      body,
      !["gaps", "sources"].includes(tab) && el("p.muted.footnote", {}, "Words in quotation marks are from the record. A computer chose them and made the other notes, and it can be wrong. Open one to see the words around it, or to correct a fact.")));
  }

  // What had the focus is gone after a correction.
  const reload = () => load().then(() => root.querySelector(".tabs [aria-current]").focus({ preventScroll: true }));

  function views(data, about, edit) {
    function list(all, most = LISTED) {
      // Several facts may come to the same sentence.
      const facts = [...Map.groupBy(all, (fact) => fact.sentence).values()].map(([first]) => first);
      return few("ul.facts", facts.map((fact) => el("li", {},
        button([capital(fact.sentence), fact.corrected && el("small.tag", {}, "corrected")], () => edit.open(fact), "fact"))), most);
    }
    const orEmpty = (items, wrap, note) => (items.length ? wrap(items) : note && el("p.empty", {}, note));
    const isOwn = ({ head }) => /\b(?:I|we)\b/i.test(head) || `${about.narrator} ${about.label}`.includes(head);
    const named = data.entities.filter((entity) => entity.kind === "person");
    function card(person) {
      // Merging and splitting move facts, so they need the entity that holds them.
      const entity = data.entities[person.entity];
      return el("li.card", {},
        el("h2", {}, person.name || capital(person.role)),
        el("p.muted", {}, [person.name && person.role, person.aliases.length && `also ${person.aliases.map((alias) => `“${alias}”`).join(", ")}`].filter(Boolean).join(" · ")),
        person.said.length ? quotations(name, person.said, ON_A_CARD) : list(entity.facts.map((id) => data.byId.get(id)), ON_A_CARD),
        el("div.actions", {},
          person.name && button("Rename", () => edit.rename(person), "quiet"),
          entity && named.length > 1 && button("Same as…", () => edit.merge(entity, named), "quiet"),
          entity?.facts.length > 1 && button("Two people", () => edit.split(entity), "quiet")));
    }
    function dated(year) {
      const [facts, told] = [data.facts, data.stories].map((all) => all.filter((each) => each.year === year));
      return el("li", {}, el("h2", {}, `${year}`),
        el("div", {}, list(facts), few("ul", told.map((story) => storyRow(name, { ...story, year: null })), ON_A_CARD)));
    }
    return {
      timeline: () => [course(name, data.periods), orEmpty(
        [...new Set([...data.facts, ...data.stories].map((each) => each.year))].filter(Boolean).sort((a, b) => a - b),
        (years) => el("ol.timeline", {}, years.map(dated)),
        !data.periods.length && "Nothing with a date has been found. Undated memories are under Stories.")],
      stories: () => stories(name, data.stories),
      people: () => orEmpty(data.people, (people) => el("ul.cards", {}, people.slice(0, LISTED).map(card)),
        "Nobody has been named in what was read so far."),
      search: () => transcriptSearch(name),
      gaps: () => gaps(name),
      values: () => orEmpty(
        Object.entries(INNER).map(([kind, title]) => [title, data.facts.filter((fact) => fact.kind === kind && isOwn(fact))])
          .filter(([, facts]) => facts.length),
        (groups) => groups.map(([title, facts]) => [el("h2", {}, title), list(facts)]),
        "No values or decisions have been found so far."),
      graph: () => orEmpty(data.entities, () => graph(data, about.narrator, list, signal), "There is nobody and no place to draw yet."),
      facts() {
        const found = el("div");
        const search = () => fill(found, orEmpty(
          data.facts.filter((fact) => `${fact.sentence} ${fact.quote}`.toLowerCase().includes(sought.toLowerCase())),
          list, data.facts.length ? "No fact has those words." : "No facts have been found so far."));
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
    const { job, pending } = personas.find((p) => p.name === name) ?? {};
    const running = Boolean(job?.running);
    unread.hidden = !pending;
    fill(unread, running ? "The facts are still being read, so more will come." : "Not all facts have been read. Choose “Finish reading” in the Library.");
    if (building && !running) load();
    building = running;
  });
}
