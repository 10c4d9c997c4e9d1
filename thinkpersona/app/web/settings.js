// The model, where it runs, and the page's look.

import { call, get } from "./api.js";
import { button, confirmLoss, count, el, fault, field, fill, form, select } from "./dom.js";

const PRESETS = {
  quick: ["Quick", "Runs on any laptop, and keeps close to their words. English only."],
  careful: ["Careful", "A larger model, which gives a second opinion on each answer. It is slow without a graphics card or Apple silicon, and needs 10 GB more of disk while it is prepared."],
};

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") || "light dark";
}

function costs({ gigabytes, downloaded, seconds }) {
  const speed = seconds === null ? "Its speed shows here after its first answer." : `About ${count(Math.ceil(seconds), "second")} a reply on this computer.`;
  return `${gigabytes.toFixed(1)} GB${downloaded ? ", downloaded already" : " to download"}. ${speed}`;
}

export async function settings({ root, watch, refresh }) {
  document.title = "Settings · ThinkPersona";
  const [state, { presets, can_quit }] = await Promise.all([get("/api/library"), get("/api/settings")]);
  const current = state.model ?? "quick";
  const preset = Object.hasOwn(PRESETS, current) ? current : "";
  const other = el("input", { value: preset ? "" : current });
  const otherField = field("Model", other, "A GGUF file, a Hugging Face repository, or a server’s address such as http://localhost:11434/v1#llama3. A server is sent your questions and passages of the interviews.");
  const chosen = () => choices.querySelector(":checked").value;
  const onchange = () => (otherField.hidden = !(other.required = !chosen()));
  const choice = (value, title, ...notes) => el("label.choice", {},
    el("input", { type: "radio", name: "preset", value, checked: value === preset }),
    el("span", {}, el("b", {}, title), notes.map((note) => el("small", {}, note))));
  const choices = el("fieldset", { onchange, "aria-label": "How it answers" },
    Object.entries(PRESETS).map(([key, [title, note]]) => choice(key, title, note, costs(presets[key]))),
    choice("", "Another model"));
  onchange();
  const now = el("div");
  const theme = select({
    onchange() {
      localStorage.setItem("theme", theme.value);
      applyTheme();
    },
  }, [["", "Like this computer"], ["light", "Light"], ["dark", "Dark"]], localStorage.getItem("theme") ?? "");
  const quit = () => confirmLoss("Quit ThinkPersona?", "A build goes on at the next start. Files that wait for a review have to be added again.", "Quit", async () => {
    await call("POST", "/api/quit");
    fill(document.body, el("main", {}, el("p.empty", {}, "ThinkPersona has stopped. You can close this page.")));
  });
  fill(root, el("div.page.slim", {},
    el("h1", {}, "Settings"),
    el("div.card", {}, el("h2", {}, "How it answers"),
      form([choices, otherField], "Use this", () => call("PUT", "/api/settings", { model: chosen() || other.value }).then(refresh)), now),
    el("div.card", {}, el("h2", {}, "Appearance"), field("Colours", theme)),
    el("div.card", {}, el("h2", {}, "Where things are kept"), el("p", {}, state.location)),
    can_quit && el("div.actions", {}, button("Quit ThinkPersona", quit))));
  watch(({ model, placement, job }) => fill(now,
    el("dl", {}, el("dt", {}, "In use"), el("dd", {}, PRESETS[model ?? "quick"]?.[0] ?? model),
      el("dt", {}, "Runs on"), el("dd", {}, placement ?? "Not loaded yet")),
    job?.error && fault(job.error)));
}
