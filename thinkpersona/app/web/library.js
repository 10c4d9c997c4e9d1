// The library: its personas, and adding files.

import { call, inPlainWords, persona, query } from "./api.js";
import { ask, button, confirmLoss, count, el, fault, field, fill, newId, progress, select } from "./dom.js";

export function library({ root, watch, refresh }) {
  document.title = "Library · ThinkPersona";
  const cards = el("ul.cards");
  const problem = el("div");
  const add = async (files, to) => {
    fill(problem, el("p.muted", { role: "status" }, "Reading…"));
    try {
      await offer([...files], to, refresh);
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
  watch(({ personas }) => {
    const nodes = personas.toSorted((a, b) => a.invented - b.invented).map((p) => {
      const shape = JSON.stringify([p.narrator, p.error, p.job?.running, p.job?.error, p.job?.notes]);
      if (made.get(p.name)?.shape !== shape) made.set(p.name, { shape, node: card(p, add, refresh) });
      const { node } = made.get(p.name);
      fill(node.querySelector(".state"), summary(p), p.job?.running && progress(p.job));
      return node;
    });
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

async function offer(files, to, refresh) {
  if (!files.length) return;
  const draft = newId();
  const path = `/api/uploads/${draft}`;
  const read = [];
  try {
    for (const file of files) read.push(await call("PUT", path + query({ name: file.name }), file));
  } catch (error) {
    call("DELETE", path);
    throw error;
  }
  const first = read.find((file) => file.turns.length) ?? read[0];
  const guess = first.narrator ?? to?.narrator;
  const label = first.speakers.length > 0 && select(
    { name: "label", required: true, onchange: () => to || (called.value = label.value) },
    [["", "Choose…"], ...first.speakers.map((s) => [s, s])], guess);
  const called = el("input", { name: "called", required: true, maxlength: 60, value: to?.narrator ?? guess });
  let started = false;
  const node = ask("Whose story is this?", [
    el("p.muted", {}, read.map((file) => file.name).join(", ")),
    first.turns.length > 0 && el("div.preview", { tabindex: 0, role: "group", "aria-label": "How the file begins" },
      first.turns.map((turn) => el("p", {}, turn.speaker && el("b", {}, `${turn.speaker}: `), turn.text))),
    label
      ? field("Narrator", label, "Only this speaker’s words become memories.")
      : el("p", {}, "No speakers are marked, so all of it counts as one person’s words. For a novel, name the character."),
    !to && field("Their name", called),
    field("Year of the recording", el("input", { name: "recorded", type: "number", min: 1000, max: 9999 }),
      "Optional. It gives a date to words like “last year”."),
  ], "Build", async (form) => {
    const name = called.value.trim();
    const short = name.replace(/[^\p{L}\p{N}]+/gu, " ").trim();
    await call("POST", `${persona(to?.name ?? (short || "-"))}/build`, {
      draft,
      new: !to,
      speaker: label ? `${label.value}=${name}` : name,
      recorded: Number(form.get("recorded")) || null,
    });
    started = true;
    refresh();
  });
  node.addEventListener("close", () => started || call("DELETE", path));
}
