// A conversation. Generated speech is plain type in a bubble; only real quotations are set in serif.

import { call, get, lines, persona, query, upload } from "./api.js";
import { button, confirmLoss, download, el, fault, field, fill, newId, select, unquoted } from "./dom.js";
import { portrait } from "./keeping.js";
import { microphone } from "./microphone.js";
import { quotations } from "./outline.js";
import { hearButton, hush } from "./player.js";
import { openTranscript } from "./transcript.js";

const VERDICTS = {
  stated: "Based on what they said",
  corrected: "They told it differently",
  inferred: "A guess from their values. They never said this",
  unknown: "Not found in their words",
  improvised: "Made up. They never said this",
  chat: "Just conversation",
};
const MODES = [["strict", "Only what they said"], ["infer", "Also what they might think"], ["improvise", "Make up the gaps"]];

export async function chat({ root, name, part, signal }) {
  const id = part || newId();
  const path = `${persona(name)}/chats/${encodeURIComponent(id)}`;
  const [about, turns] = await Promise.all([get(persona(name)), get(path)]);
  const home = `#/chat/${encodeURIComponent(name)}`;
  document.title = `${about.narrator} · ThinkPersona`;
  let asking = null;
  signal.addEventListener("abort", () => asking?.abort());
  addEventListener("keydown", ({ key }) => key === "Escape" && !document.querySelector("dialog") && asking?.abort(), { signal });

  const saved = el("ul");
  const saving = button("Save this one as a file", save, "quiet", { hidden: true });
  const log = el("div.log", { role: "log", "aria-label": "Conversation" });
  const hints = el("div.hints");
  const mode = select({}, MODES, about.mode);
  const asOf = el("input", { placeholder: "1960, age 12, chapter 3", onchange: suggest });
  const box = el("textarea", {
    rows: 1,
    "aria-label": "Your question",
    placeholder: "Ask a question…",
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      if (!asking) form.requestSubmit();
    },
  });
  const go = el("button.primary", {}, "Ask");
  const speak = microphone({
    label: "Speak",
    minutes: 1,
    signal,
    changed: hush,
    heard(draft, said) {
      call("DELETE", upload(draft));
      box.value = [box.value, ...said.map((line) => line.text)].join(" ").trim();
      box.focus();
    },
  });
  const form = el("form.composer", {
    onsubmit(event) {
      event.preventDefault();
      if (asking) asking.abort();
      else if (box.value.trim()) send(box.value.trim());
    },
  }, speak.notice, el("div.row", {}, box, speak.node, go),
  el("details.tuning", { open: about.mode !== "strict" }, el("summary", {}, "Options"),
    el("div.options", {}, field("Answers", mode), field("As they were in", asOf))));

  async function send(question, replaced) {
    if (asking) return;
    asking = new AbortController();
    if (box.value.trim() === question) box.value = "";
    fill(hints);
    fill(go, "Stop");
    const speech = el("p.speech.waiting");
    const pending = exchange(question, speech);
    if (replaced) replaced.hidden = true;
    log.append(pending);
    pending.scrollIntoView({ block: "start" });
    try {
      const again = replaced ? 1 + Math.floor(Math.random() * 1e6) : 0;
      const body = { question, mode: mode.value, as_of: asOf.value.trim(), again };
      let turn;
      for await (const line of lines(path, body, asking.signal)) {
        if (line.error) throw new Error(line.error.message);
        if (line.text) speech.append(line.text);
        turn = line.turn;
      }
      if (!turn) throw new Error("The reply was cut off. Ask again.");
      replaced?.remove();
      log.querySelectorAll(".again, .unsaved").forEach((node) => node.remove());
      const whole = answered(turn, true);
      pending.replaceWith(whole);
      whole.scrollIntoView({ block: "start" });
      if (turn.unsaved) whole.querySelector(".verdict").after(fault(`This reply wasn’t saved. ${turn.unsaved}`));
      else history.replaceState(null, "", `${home}/${id}`);
      list();
    } catch (error) {
      speech.remove();
      pending.classList.add("unsaved");
      pending.append(asking.signal.aborted ? el("p.muted", {}, "Stopped. This wasn’t saved.") : fault(error.message));
      if (replaced) replaced.hidden = false;
      else box.value ||= question;
    }
    asking = null;
    fill(go, "Ask");
    box.focus({ preventScroll: true });
  }

  function exchange(question, ...reply) {
    return el("article.turn", {}, el("p.question", {}, question),
      el("p.who", {}, `${about.narrator}, simulated`), reply);
  }

  function answered(turn, last) {
    const node = exchange(turn.question,
      el("p.speech", {}, turn.text),
      el(`p.verdict.${turn.verdict}`, {}, VERDICTS[turn.verdict]),
      turn.citations.map((cited) => [el("button.citation", { type: "button", onclick: () => openTranscript(name, cited) },
        el("small", {}, cited.speaker === about.label ? "Their own words" : "They were asked",
          ` · ${cited.source}`, cited.time && ` · ${cited.time}`),
        el("q", {}, unquoted(cited.quote))),
      cited.playable && cited.speaker === about.label && hearButton(name, cited)]),
      el("div.after", {},
        turn.steps.length > 0 && el("details", {}, el("summary", {}, "How I got there"),
          el("ol", {}, turn.steps.map((step) => el("li", {}, step)))),
        last && !turn.unsaved && [button("Answer again", () => send(turn.question, node), "quiet.again"),
          turn.verdict === "unknown" && el("a.again", { href: `#/life/${encodeURIComponent(name)}/gaps` }, "Questions for the next interview")]),
      last && turn.suggestions.length > 0 && el("div.next.again", { role: "group", "aria-label": "You might ask" },
        turn.suggestions.map((question) => button(question, () => send(question)))));
    return node;
  }

  async function suggest() {
    if (log.children.length) return;
    try {
      const { introduction, suggestions } = await get(persona(name) + query({ as_of: asOf.value.trim() }));
      if (log.children.length) return;
      fill(hints,
        introduction.length > 0 && el("div.introduction", {}, el("p.muted", {}, "In their own words"), quotations(name, introduction)),
        el("p.muted", {}, suggestions.length ? "You might ask" : "Ask about anything they spoke of."),
        suggestions.map((question) => button(question, () => send(question))),
        el("a", { href: `#/life/${encodeURIComponent(name)}` }, "Or browse their stories"));
    } catch (error) {
      fill(hints, fault(error.message));
    }
  }

  async function save() {
    const told = (await get(path)).map((turn) => [`You: ${turn.question}`, `${about.narrator}, simulated: ${turn.text}`,
      `(${VERDICTS[turn.verdict]})`, ...turn.citations.map((cited) => `  From ${cited.source}, ${cited.speaker ?? "unmarked"}: “${cited.quote}”`)].join("\n"));
    download(`A conversation with ${about.narrator}.txt`, new Blob([`${told.join("\n\n")}\n`], { type: "text/plain" }));
  }

  async function list() {
    const chats = await get(`${persona(name)}/chats`);
    const remove = (each) => confirmLoss("Delete this conversation?", each.title, "Delete", async () => {
      await call("DELETE", `${persona(name)}/chats/${encodeURIComponent(each.id)}`);
      if (each.id === id) location.hash = home;
      else list();
    });
    saving.hidden = !chats.some((each) => each.id === id);
    fill(saved, !chats.length && el("li.muted", {}, "None saved yet."), chats.map((each) => el("li", {},
      el("a", { href: `${home}/${encodeURIComponent(each.id)}`, "aria-current": each.id === id && "page" }, each.title),
      button("×", () => remove(each), "quiet", { "aria-label": `Delete “${each.title}”` }))));
  }

  fill(log, turns.map((turn, n) => answered(turn, n === turns.length - 1)));
  fill(root, el("div.chat", {},
    el("details.saved", { open: matchMedia("(min-width: 800px)").matches },
      el("summary", {}, "Conversations"), el("a.button", { href: home }, "New conversation"), saved, saving),
    el("section.talk", {},
      el("div.named", {}, about.portrait && portrait(name), el("h1", {}, about.narrator)),
      el("p.muted", {}, about.name === "example" && "An invented person. ",
        about.recorded.length > 0 && `Recorded in ${new Intl.ListFormat("en").format(about.recorded.map(String))}. `,
        "This is a simulation. Replies are written by a computer; only the quotations under them are from the record."),
      hints, log, form)));
  log.lastChild?.scrollIntoView({ block: "start" });
  box.focus({ preventScroll: true });
  await Promise.all([suggest(), list()]);
}
