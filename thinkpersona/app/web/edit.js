// Correcting and forgetting.

import { call, persona, query } from "./api.js";
import { ask, button, confirmLoss, el, field, select } from "./dom.js";
import { openTranscript } from "./transcript.js";

const FIELDS = { head: "Who", relation: "Did or was", tail: "What", when: "When", because: "Why" };
const KINDS = { attribute: "Something about them", event: "An event", relationship: "A relationship", value: "A value", cognition: "A thought or feeling", decision: "A decision" };

export function editors(name, data, reload) {
  const done = () => {
    document.querySelectorAll("dialog").forEach((node) => node.close());
    return reload();
  };
  const correct = (change) => call("POST", `${persona(name)}/corrections`, change).then(done);
  const erase = (what) => call("DELETE", persona(name) + query(what));
  const known = (person) => (person.roles.length ? `${person.name} (${person.roles[0]})` : person.name);
  const input = (key, value, required = true) => el("input", { name: key, value, required, maxlength: 300 });

  const edit = (fact) => ask("Correct this fact", [
    Object.entries(FIELDS).map(([key, label]) => field(label, input(key, fact[key], key === "head" || key === "relation"))),
    field("Kind", select({ name: "kind" }, Object.entries(KINDS), fact.kind)),
  ], "Save", (form) => correct({ action: "edit", facts: [fact.id], changes: Object.fromEntries(form) }));

  const remove = (fact) => confirmLoss("Remove this fact?", "Use this when the computer misread them. Their words stay.",
    "Remove", () => correct({ action: "remove", facts: [fact.id] }));

  const forget = (fact) => confirmLoss("Forget this for good?",
    "The highlighted words are erased from the transcript, with every fact and saved reply that rests on them. The library’s copy of the recording goes too.",
    "Forget for good", () => erase({ fact: fact.id }).then(done));

  return {
    open: (fact) => openTranscript(name, { source: fact.source, start: fact.span[0], end: fact.span[1] },
      el("div.note", {}, el("p", {}, fact.sentence), el("div.actions", {},
        button("Correct", () => edit(fact)),
        button("Remove", () => remove(fact), "quiet"),
        button("Forget", () => forget(fact), "quiet")))),

    rename: (person) => ask("Correct a name", [
      field("As it stands", input("old", person.name), "Leave only the surname to change it for everyone who has it."),
      field("As it should be", input("new", person.name)),
    ], "Rename", (form) => correct({ action: "rename", ...Object.fromEntries(form) })),

    merge: (person, people) => ask(`Who is ${person.name}?`,
      field("The same person as", select({ name: "new" }, people.filter((p) => p !== person).map((p) => [known(p), known(p)]))),
      "Merge", (form) => correct({ action: "merge", old: known(person), new: form.get("new") })),

    split: (person) => ask(`Two people called ${person.name}`, [
      field("The other one’s name", input("new", "")),
      el("fieldset", {}, el("legend", {}, "Which of these are about the other one?"), person.facts.map((id) =>
        el("label", {}, el("input", { type: "checkbox", name: "facts", value: id }), data.byId.get(id).sentence))),
    ], "Split", (form) => correct({ action: "split", old: known(person), new: form.get("new"), facts: form.getAll("facts") })),

    forgetSource: (source) => confirmLoss(`Forget ${source.name}?`,
      "Its words, its facts and the saved replies that rest on them are erased for good.", "Forget for good", async () => {
        await erase({ source: source.name });
        if (data.sources.length > 1) await done();
        else location.hash = "#/";
      }),
  };
}
