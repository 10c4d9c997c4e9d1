// The model, where it runs, and the page's look.

import { call, get } from "./api.js";
import { el, fault, field, fill, select } from "./dom.js";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") || "light dark";
}

export async function settings({ root, watch, refresh }) {
  document.title = "Settings · ThinkPersona";
  const state = await get("/api/library");
  const model = el("input", { value: state.model, placeholder: "The built-in model" });
  const [problem, now] = [el("div"), el("div")];
  const theme = select({
    onchange() {
      localStorage.setItem("theme", theme.value);
      applyTheme();
    },
  }, [["", "Like this computer"], ["light", "Light"], ["dark", "Dark"]], localStorage.getItem("theme") ?? "");
  fill(root, el("div.page.slim", {},
    el("h1", {}, "Settings"),
    el("form.card", {
      onsubmit(event) {
        event.preventDefault();
        call("PUT", "/api/settings", { model: model.value })
          .then(() => fill(problem), (error) => fill(problem, fault(error.message))).then(refresh);
      },
    },
    el("h2", {}, "The voice"), now,
    field("Model", model, "Leave this empty for the built-in one. Or give a GGUF file, a Hugging Face repository, or a server’s address such as http://localhost:11434/v1#llama3. A server is sent your questions and passages of the interviews."),
    problem, el("div.actions", {}, el("button.primary", {}, "Use this model"))),
    el("div.card", {}, el("h2", {}, "Appearance"), field("Colours", theme)),
    el("div.card", {}, el("h2", {}, "Where things are kept"), el("p", {}, state.location))));
  watch(({ model: chosen, placement, job }) => fill(now,
    el("dl", {}, el("dt", {}, "In use"), el("dd", {}, chosen ?? "The built-in model"),
      el("dt", {}, "Runs on"), el("dd", {}, placement ?? "Not loaded yet")),
    job?.error && fault(job.error)));
}
