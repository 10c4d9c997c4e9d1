// Keeping and sharing a persona: its name and portrait, backups, and forgetting.

import { call, file, get, persona, query, upload } from "./api.js";
import { ask, button, confirmLoss, download, el, fault, field, fill, form, newId, picker } from "./dom.js";

export const portrait = (name) => el("img.portrait", { src: `${persona(name)}/portrait?${newId()}`, alt: "" });

export const forget = (name, title, then) => confirmLoss(`Forget ${title}?`,
  "Their words, facts, recordings and saved conversations are erased for good. Your own files stay where they are.",
  "Forget for good", () => call("DELETE", persona(name)).then(then));

export async function keeping(view) {
  const { root, name } = view;
  const about = await get(persona(name));
  document.title = `Keeping ${about.narrator} · ThinkPersona`;
  fill(root, el("div.page.slim", {},
    el("h1", {}, about.narrator),
    looks(name, about, () => keeping(view).then(() => root.querySelector(".actions button").focus())),
    backup(name),
    matter(name),
    name !== "example" && el("div.card", {}, el("h2", {}, "Forget everything"),
      el("p.muted", {}, "To forget only one file, go to ", el("a", { href: `#/life/${encodeURIComponent(name)}/sources` }, "their sources"), "."),
      el("div.actions", {}, button(`Forget ${about.narrator}`, () => forget(name, about.narrator, () => (location.hash = "#/")))))));
}

function looks(name, about, reload) {
  const problem = el("div");
  const change = (request) => request.then(reload, (error) => fill(problem, fault(error.message)));
  const rename = () => ask("Rename", field("Their name", el("input", { name: "new", required: true, maxlength: 60, value: about.narrator }),
    "Replies use the new name. Quotations keep the old one."),
  "Rename", (given) => call("POST", `${persona(name)}/corrections`, { action: "rename", old: about.narrator, new: given.get("new") }).then(reload));
  return el("div.card", {}, el("h2", {}, "Name and portrait"), about.portrait && portrait(name), problem,
    el("div.actions", {},
      button("Rename", rename),
      picker("Choose a portrait", "", ([picture]) => change(call("PUT", `${upload(newId())}/portrait${query({ of: name })}`, picture)),
        { accept: "image/*", multiple: false }),
      about.portrait && button("Remove the portrait", () => change(call("DELETE", `${persona(name)}/portrait`)), "quiet")));
}

function backup(name) {
  const chats = el("input", { type: "checkbox" });
  return el("div.card", {}, el("h2", {}, "Back up and share"), form([
    el("p.muted", {}, "One file holds their words, your corrections, the recordings and the portrait. Whoever drops it into their Library can talk with them too."),
    el("label", {}, chats, "Include saved conversations"),
  ], "Download a backup", async () =>
    download(`${name}.persona`, await file(`${persona(name)}/backup${query({ chats: chats.checked })}`))));
}

function matter(name) {
  const path = `${persona(name)}/matter`;
  const sought = el("input", { required: true, maxlength: 200, placeholder: "the divorce" });
  const outcome = el("p", { role: "status" });
  return el("div.card", {}, el("h2", {}, "Forget a matter"), form([
    field("What should be forgotten?", sought, "You are shown all that was said on it before anything is erased."), outcome,
  ], "Find it", async () => {
    const about = sought.value.trim();
    fill(outcome, "Looking…");
    const found = await call("POST", path, { about }).finally(() => fill(outcome));
    const stretch = (said, n) => el("div.stretch", {}, el("small", {}, said[0].source), said.map((line, at) => el("label.choice", {},
      el("input", { type: "checkbox", name: `stretch ${n}`, value: at, checked: true }),
      el("span", {}, line.speaker && line.speaker !== said[at - 1]?.speaker && el("b", {}, `${line.speaker}: `), line.quote))));
    ask(`Forget “${about}”?`, [
      found.length
        ? el("fieldset", {}, el("legend", {}, "Untick what should stay"), found.map(stretch))
        : el("p", {}, "Nothing in the record is about that. Try other words for it."),
      el("p.muted", {}, "Saved replies that tell of it are erased too.",
        found.length > 0 && " So is the library’s copy of each recording that these words are in."),
    ], "Forget for good", async (ticked) => {
      const approved = found.flatMap((said, n) => ticked.getAll(`stretch ${n}`).map((at) => said[at]));
      await call("DELETE", path, { about, approved });
      sought.value = "";
      fill(outcome, approved.length ? "Forgotten. Your own files and earlier backups are yours to delete." : "The record is unchanged. No saved conversation names it now.");
    }, "danger");
  }));
}
