// The library: its personas, and adding files.

import { call, inPlainWords, persona, query } from "./api.js";
import { button, confirmLoss, count, el, fault, fill, newId, progress } from "./dom.js";
import { discard, upload } from "./review.js";

export function library({ root, watch, refresh }) {
  document.title = "Library · ThinkPersona";
  const cards = el("ul.cards");
  const problem = el("div");
  const add = async (files, to) => {
    fill(problem, el("p.muted", { role: "status" }, "Reading…"));
    try {
      await offer([...files], to);
      fill(problem);
    } catch (error) {
      fill(problem, fault(error.message));
    }
  };
  const drop = el("div.drop", {
    ondragover: () => drop.classList.add("over"),
    ondragleave: () => drop.classList.remove("over"),
    ondrop(event) {
      drop.classList.remove("over");
      add(event.dataTransfer.files);
    },
  },
  el("h2", {}, "Add someone’s story"),
  el("p.muted", {}, "Drop an interview, a memoir or a recording here: text, Word, PDF, subtitles, EPUB and more."),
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
        kept(p.name, [p.narrator, p.error, p.job?.running, p.job?.error, p.job?.notes], () => card(p, add, refresh),
          summary(p), p.job?.running && progress(p.job))),
    ];
    if (nodes.length !== cards.children.length || nodes.some((n, i) => n !== cards.children[i])) fill(cards, nodes);
  });
}

function picker(label, kind, chosen) {
  const input = el("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange() {
      chosen(input.files);
      input.value = "";
    },
  });
  return [button(label, () => input.click(), kind), input];
}

function summary(p) {
  const size = p.narrator && `${count(p.sources, "source")} · ${count(p.facts, "fact")}`;
  return el("p.muted", {}, p.invented && "An invented person, to try things with. ", size);
}

function card(p, add, refresh) {
  const own = encodeURIComponent(p.name);
  const title = p.narrator ?? (p.invented ? "Nora Quill" : p.name);
  const resume = () => call("POST", `${persona(p.name)}/build`, {}).finally(refresh);
  const forget = () => confirmLoss(`Forget ${title}?`,
    "Their words, facts, recordings and saved conversations are erased for good. Your own files stay where they are.",
    "Forget for good", () => call("DELETE", persona(p.name)).then(refresh));
  return el("li.card", {},
    el("h2", {}, title),
    el("div.state"),
    p.job?.notes.map((note) => el("p.muted", {}, note)),
    (p.error || p.job?.error) && fault(inPlainWords(p.error || p.job.error)),
    el("div.actions", {},
      (p.narrator || p.invented) && [
        el("a.button.primary", { href: `#/chat/${own}`, "aria-label": `Talk with ${title}` }, "Talk"),
        el("a.button", { href: `#/life/${own}`, "aria-label": `Life of ${title}` }, "Life")],
      p.pending > 0 && !p.job?.running && button("Resume", resume),
      !p.invented && p.narrator && !p.job?.running && picker("Add files", "quiet", (files) => add(files, p)),
      !p.invented && button("Forget", forget, "quiet")));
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
