// The next interview, answered on the spot. Each answer is kept before the next question shows.

import { call, get, persona, upload } from "./api.js";
import { button, confirmLoss, count, el, field, fill, form } from "./dom.js";
import { microphone } from "./microphone.js";

const LONGEST = 20; // minutes

export async function interview({ root, name, signal, refresh, guard }) {
  const about = await get(persona(name));
  document.title = `Interviewing ${about.narrator} · ThinkPersona`;
  const body = el("div", {}, el("p.empty.waiting", {}, "Choosing the questions"));
  const kept = el("p.muted", { role: "status" });
  let listening = false;
  const unkept = () => listening || body.querySelector(".answer")?.value.trim() || body.querySelector("audio");
  guard(unkept);
  fill(root, el("div.page.slim", {},
    el("div.bar", {}, el("h1", {}, `Ask ${about.narrator}`),
      el("a.button", { href: `#/chat/${encodeURIComponent(name)}` }, "Finish")),
    el("p.muted", {}, "For when they are with you. What is kept here counts as their own words, so let only them answer."),
    body, kept));
  const { questions } = await get(`${persona(name)}/gaps`);
  let answered = 0;

  function put(at) {
    const leaving = new AbortController();
    const gone = AbortSignal.any([signal, leaving.signal]);
    const question = el("textarea.asked", { rows: 1, required: true, maxlength: 300 }, questions[at]);
    const answer = el("textarea.answer", { rows: 5, required: true });
    const take = el("div");
    let spoken = null;

    function drop() {
      if (spoken) call("DELETE", upload(spoken.draft));
      spoken = null;
      fill(take);
      speak.node.hidden = false;
    }
    const speak = microphone({
      label: "Record the answer",
      minutes: LONGEST,
      signal: gone,
      changed(busy) {
        listening = busy;
        for (const each of node.querySelectorAll(":scope > .settle button")) each.disabled = busy;
      },
      heard(draft, lines) {
        spoken = { draft, times: lines.map((line) => line.time) };
        answer.value = [answer.value.trim(), ...lines.map((line) => line.text)].filter(Boolean).join("\n");
        speak.node.hidden = true;
        fill(take,
          el("audio", { controls: true, "aria-label": "The answer", src: `${upload(draft)}/recording` }),
          el("p.muted", {}, "Mend what was misheard, and delete what others said. ", button("Discard the recording", drop, "quiet")));
        answer.focus();
      },
    });
    gone.addEventListener("abort", drop);
    function next() {
      leaving.abort();
      put(at + 1);
    }
    const node = form([
      field(at < questions.length ? `Question ${at + 1} of ${questions.length}` : "A question of your own", question),
      field("Their answer", answer), speak.node, speak.notice, take,
    ], "Keep this answer", async () => {
      await call("POST", `${persona(name)}/answers`, { question: question.value, answer: answer.value, ...spoken });
      spoken = null;
      fill(kept, `${count(++answered, "answer")} kept.`);
      refresh();
      next();
    }, at < questions.length && button("Skip", () => (unkept() ? confirmLoss("Skip this question?", "Its answer hasn’t been kept yet.", "Skip it", next) : next()), "quiet"));
    fill(body, node);
    (question.value ? answer : question).focus();
  }
  put(0);
}
