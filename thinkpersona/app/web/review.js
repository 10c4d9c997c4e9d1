// The review of dropped files before a build, and the same for a source that is built.

import { call, get, inPlainWords, persona, query, upload } from "./api.js";
import { button, confirmLoss, el, fault, field, fill, form, progress, select } from "./dom.js";
import { sheet } from "./turns.js";

const UNNAMED = /^(?:speaker|spk|channel)?[ _]?(?:\d+|\w)$/i;

export const discard = (draft, then) => confirmLoss("Discard these files?",
  "Nothing is built from them. Your own files stay where they are.", "Discard", () => call("DELETE", upload(draft)).then(then));

// It follows the narrator's label until the user types in it.
function nameField(value) {
  let typed = false;
  const input = el("input", { required: true, maxlength: 60, value, oninput: () => (typed = true) });
  const follow = (label) => typed || !label || (input.value = UNNAMED.test(label) ? "" : label);
  return { input, follow, node: field("Their name", input) };
}

export async function review({ root, part: draft, watch, refresh }) {
  document.title = "Review · ThinkPersona";
  const path = `${upload(draft)}/review`;
  const body = el("div");
  const leave = () => (location.hash = "#/");
  const cancel = button("Discard", () => discard(draft, leave), "quiet");
  let found = await get(path);
  fill(root, el("div.page", {}, el("h1", {}, found.to ? `More from ${found.called}` : "Whose story is this?"), body));
  if (found.files) return offer();

  const state = el("div");
  const again = () => call("POST", path, { to: found.to }).finally(refresh);
  fill(body, el("p.muted", {}, "The recording is being written down on this computer, which can take as long as it lasts, or longer. You may leave this page: it waits for you in the library."),
    state, el("div.actions", {}, cancel));
  watch(async ({ drafts }) => {
    const job = drafts.find((each) => each.id === draft)?.job;
    if (found.files || !job) return;
    fill(state, job.running && progress(job), job.error && [fault(inPlainWords(job.error)), button("Try again", again)]);
    if (!job.running && !job.error && (found = await get(path)).files) offer();
  });

  function offer() {
    const called = nameField(found.files.find((file) => file.called)?.called);
    const recorded = el("input", { type: "number", min: 1000, max: 9999 });
    const people = found.files.find((file) => file.people)?.people;
    const person = people && select({ required: true, onchange: () => called.follow(person.value) },
      [["", "Choose…"], ...people.map((each) => [each, each])]);
    const sheets = found.files.filter((file) => file.turns).map((file, n) => [file.name,
      sheet(file, file.recording && `${upload(draft)}/recording${query({ name: file.recording })}`, n ? () => {} : called.follow)]);
    fill(body, form([
      el("p.muted", {}, "Check who speaks, so that nobody else’s words become their memories. You can change this later, under Life, Sources."),
      sheets.map(([, each]) => each.node),
      found.others.length > 0 && el("p.muted", {}, `Not read, since the words are there already: ${found.others.join(", ")}.`),
      el("div.settle", {},
        person && field("Narrator", person),
        !found.to && called.node,
        field("Year of the recording", recorded, "Optional. It gives a date to words like “last year”.")),
    ], "Build", async () => {
      const name = found.called ?? called.input.value.trim();
      const short = name.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim();
      await call("POST", `${persona(found.to ?? (short || "-"))}/build`, {
        draft,
        new: !found.to,
        speaker: person ? `${person.value}=${name}` : name,
        recorded: Number(recorded.value) || null,
        reviews: Object.fromEntries(sheets.map(([file, each]) => [file, each.choices()])),
      });
      leave();
    }, cancel));
  }
}

export async function speakers({ root, name, part: source }) {
  document.title = "Who says what · ThinkPersona";
  const file = await get(`${persona(name)}/review${query({ source })}`);
  const back = `#/life/${encodeURIComponent(name)}/sources`;
  const called = nameField(file.called);
  const own = sheet(file, file.recording && `${persona(name)}/recording${query({ source })}`, (label) => UNNAMED.test(label) || called.follow(label));
  fill(root, el("div.page", {}, el("h1", {}, "Who says what"), form([
    el("p.muted", {}, "Words that stop being the narrator’s lose their facts, and saved replies that quote them are deleted. They stay in the transcript."),
    own.node,
    file.called && el("div.settle", {}, called.node),
  ], "Save", async () => {
    await call("PUT", `${persona(name)}/review`, { source, version: file.version, choices: own.choices(), called: called.input.value || null });
    location.hash = back;
  }, el("a.button.quiet", { href: back }, "Cancel"))));
}
