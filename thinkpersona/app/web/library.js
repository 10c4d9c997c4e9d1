// The library: its personas, and adding files.

import { call, inPlainWords, persona, query, upload } from "./api.js";
import { button, count, el, fault, fill, newId, picker, progress } from "./dom.js";
import { forget, portrait } from "./keeping.js";
import { discard } from "./review.js";

export function library({ root, watch, refresh }) {
  document.title = "Library · ThinkPersona";
  const cards = el("ul.cards");
  const problem = el("div");
  const add = async (files, to) => {
    fill(problem, el("p.muted", { role: "status" }, "Reading…"));
    try {
      const { backups = [], texts = [] } = Object.groupBy(files, (file) => (/\.persona$/i.test(file.name) ? "backups" : "texts"));
      const restored = [];
      for (const file of backups) restored.push((await call("PUT", `${upload(newId())}/backup${query({ name: file.name })}`, file)).name);
      await offer(texts, to);
      fill(problem, restored.map((name) => el("p", { role: "status" }, `Restored as “${name}”.`)));
    } catch (error) {
      fill(problem, fault(error.message));
    }
    refresh();
  };
  const drop = el("div.drop", {
    ondragover: () => drop.classList.add("over"),
    ondragleave: () => drop.classList.remove("over"),
    ondrop(event) {
      drop.classList.remove("over");
      add([...event.dataTransfer.files]);
    },
  },
  el("div", {}, el("h2", {}, "Add someone’s story"),
    el("p.muted", {}, "Drop a recording, an interview or a memoir here, or a backup to restore.")),
  picker("Choose files", "primary", add));
  fill(root, el("div.page", {}, el("h1", {}, "Library"), drop, problem, cards));

  // A card is only rebuilt when more than its progress changed, so that it keeps the focus.
  const made = new Map();
  const kept = (key, shape, make, ...state) => {
    if (made.get(key)?.shape !== JSON.stringify(shape)) made.set(key, { shape: JSON.stringify(shape), node: make() });
    fill(made.get(key).node.querySelector(".state"), state);
    return made.get(key).node;
  };
  watch(({ personas, drafts }) => {
    const nodes = [
      ...drafts.map((d) => kept(`/${d.id}`, [d.job?.error], () => waiting(d, refresh),
        d.job?.running ? progress(d.job) : el("p.muted", {}, "Waiting for you to check who speaks."))),
      ...personas.toSorted((a, b) => a.invented - b.invented).map((p) =>
        kept(p.name, [p.narrator, p.portrait, p.error, p.job?.running, p.job?.error, p.job?.notes], () => card(p, add, refresh),
          summary(p, personas), p.job?.running && progress(p.job))),
    ];
    if (nodes.length !== cards.children.length || nodes.some((n, i) => n !== cards.children[i])) fill(cards, nodes);
  });
}

function summary(p, all) {
  const size = p.narrator && `${count(p.sources, "source")} · ${p.pending ? "you can talk already" : count(p.facts, "fact")}`;
  const namesake = p.narrator && all.some((other) => other !== p && other.narrator === p.narrator);
  return el("p.muted", {}, p.invented && "An invented person, to try things with. ", size,
    namesake && ` · kept as “${p.name}”`);
}

function card(p, add, refresh) {
  const own = encodeURIComponent(p.name);
  const title = p.narrator ?? (p.invented ? "Nora Quill" : p.name);
  const resume = () => call("POST", `${persona(p.name)}/build`, {}).finally(refresh);
  return el("li.card", {},
    el("div.named", {}, p.portrait && portrait(p.name), el("h2", {}, title)),
    el("div.state"),
    p.job?.notes.map((note) => el("p.muted", {}, note)),
    (p.error || p.job?.error) && fault(inPlainWords(p.error || p.job.error)),
    el("div.actions", {},
      (p.narrator || p.invented) && [
        el("a.button.primary", { href: `#/chat/${own}`, "aria-label": `Talk with ${title}` }, "Talk"),
        el("a.button", { href: `#/life/${own}`, "aria-label": `Life of ${title}` }, "Life")],
      p.pending > 0 && !p.job?.running && button("Finish reading", resume),
      !p.invented && p.narrator && !p.job?.running && picker("Add files", "quiet", (files) => add(files, p)),
      !p.invented && (p.narrator
        ? el("a.button.quiet", { href: `#/keeping/${own}`, "aria-label": `Keep and share ${title}` }, "Keep and share")
        : button("Forget", () => forget(p.name, title, refresh), "quiet"))));
}

function waiting(draft, refresh) {
  return el("li.card", {},
    el("h2", {}, draft.files.join(", ")),
    el("div.state"),
    draft.job?.error && fault(inPlainWords(draft.job.error)),
    el("div.actions", {},
      el("a.button.primary", { href: `#/review//${draft.id}` }, "Review"),
      button("Discard", () => discard(draft.id, refresh), "quiet")));
}

async function offer(files, to) {
  if (!files.length) return;
  const draft = newId();
  try {
    for (const file of files) await call("PUT", upload(draft) + query({ name: file.name }), file);
    await call("POST", `${upload(draft)}/review`, { to: to?.name });
  } catch (error) {
    call("DELETE", upload(draft));
    throw error;
  }
  location.hash = `#/review//${draft}`;
}
