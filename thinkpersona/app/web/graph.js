// The people, places and organisations of a life, on Cytoscape.js. Choosing one unfolds its facts.

import { el, field, fill, opening, select } from "./dom.js";

const [DRAWN, LABEL] = [20, 48];

export function graph(data, narrator, list, signal) {
  const entities = data.entities.toSorted((a, b) => b.facts.length - a.facts.length);
  const canvas = el("div.canvas", { role: "img", "aria-label": "The people and places of this life, and their ties" });
  const facts = el("div");
  const chooser = select({ onchange: () => choose(chooser.value) },
    [["", "The whole life"], ...entities.map((entity, n) => [`${n}`, entity.name])]);
  let cy;

  function choose(key) {
    const entity = entities[key];
    chooser.value = key;
    fill(facts, entity && list(entity.facts.map((id) => data.byId.get(id))));
    cy.elements().remove();
    const most = cy.width() < 600 ? DRAWN / 2 : DRAWN;
    const drawn = entities.slice(0, most);
    cy.add(entity ? around(entity, entities, data, most / 2) : overview(drawn, narrator));
    // A force layout would leave the overview's labels too small to read, so it fills an ellipse.
    const positions = (each) => {
      const n = Number(each.data("key"));
      const angle = (2 * Math.PI * n) / drawn.length;
      const reach = each.id() === "self" ? 0 : n % 2 ? 0.42 : 0.29;
      return { x: reach * Math.max(cy.width(), 420) * Math.sin(angle), y: -reach * cy.height() * Math.cos(angle) };
    };
    const forces = { name: "cose", animate: false, nodeDimensionsIncludeLabels: true };
    cy.layout({ ...(entity ? forces : { name: "preset", positions }), padding: 20 }).run();
  }

  import("./vendor/cytoscape.min.js").then(() => requestAnimationFrame(() => {
    if (signal.aborted) return;
    cy = window.cytoscape({ container: canvas, style: style(), maxZoom: 1.4, minZoom: 0.3 });
    cy.on("tap", "node", ({ target }) => {
      const fact = target.data("fact");
      if (fact) list([data.byId.get(fact)]).querySelector("button").click();
      else choose(target.data("key"));
    });
    let width = cy.width(); // Only a new width is drawn anew, so that a list below keeps the focus.
    // The event is delayed, and may come after the view has closed.
    cy.on("resize", () => !signal.aborted && width !== (width = cy.width()) && choose(chooser.value));
    signal.addEventListener("abort", () => cy.destroy());
    choose("");
  }));
  const legend = ["person", "place", "organisation"].map((kind) => el(`span.key.${kind}`, {}, kind));
  return [el("div.options", {}, field("Show", chooser), el("p.muted", {}, legend)), canvas, facts];
}

const node = (entity, n) => ({ data: { id: `e${n}`, key: `${n}`, label: entity.name, kind: entity.kind, size: 14 + 3 * Math.min(entity.facts.length, 8) } });
const tie = (source, target, label = "") => ({ data: { source, target, label } });

function overview(entities, narrator) {
  return [
    { data: { id: "self", key: "", label: narrator, kind: "self", size: 44 } },
    ...entities.map(node),
    ...entities.map((entity, n) => tie("self", `e${n}`, entity.roles[0])),
    ...entities.flatMap((entity, n) => entities.slice(0, n).flatMap((other, m) =>
      (entity.facts.some((id) => other.facts.includes(id)) ? [tie(`e${n}`, `e${m}`)] : []))),
  ];
}

function around(entity, entities, data, most) {
  const distinct = Map.groupBy(entity.facts, (id) => data.byId.get(id).sentence);
  const own = new Set([...distinct.values()].slice(0, most).map(([first]) => first));
  const edges = data.edges.filter((edge) => own.has(edge.fact) && (own.has(edge.other) || edge.kind === "because_of"));
  const shown = new Set([...own, ...edges.map((edge) => edge.other)]);
  return [
    ...[...shown].map((id) => ({ data: { id, fact: id, label: opening(data.byId.get(id).sentence, LABEL), kind: "fact", size: 9 } })),
    ...entities.flatMap((each, n) => {
      const about = each.facts.filter((id) => shown.has(id));
      return about.length ? [node(each, n), ...about.map((id) => tie(id, `e${n}`))] : [];
    }),
    ...edges.map((edge) => tie(edge.fact, edge.other, edge.kind.replace("_", " "))),
  ];
}

function style() {
  // The canvas can't read light-dark(), so each colour is resolved on an element first.
  const colour = (name) => {
    const probe = document.body.appendChild(el("i", { style: `color: var(--${name})` }));
    const { color } = getComputedStyle(probe);
    probe.remove();
    return color;
  };
  const text = { label: "data(label)", "text-background-color": colour("card"), "text-background-opacity": 0.85 };
  return [
    { selector: "node", style: { ...text, width: "data(size)", height: "data(size)", color: colour("ink"), "font-size": 14, "text-valign": "bottom", "text-margin-y": 4, "text-wrap": "wrap", "text-max-width": 130 } },
    { selector: "edge", style: { ...text, width: 1, "line-color": colour("edge"), color: colour("muted"), "font-size": 12 } },
    ...Object.entries({ self: "ink", fact: "muted", person: "person", place: "place", organisation: "organisation" })
      .map(([kind, name]) => ({ selector: `node[kind = "${kind}"]`, style: { "background-color": colour(name) } })),
  ];
}
