// The views, by the address's fragment, and the line that shows work under way.

import { call, get } from "./api.js";
import { chat } from "./chat.js";
import { button, confirmLoss, el, fault, fill, progress } from "./dom.js";
import { interview } from "./interview.js";
import { keeping } from "./keeping.js";
import { library } from "./library.js";
import { life } from "./life.js";
import { review, speakers } from "./review.js";
import { applyTheme, settings } from "./settings.js";

const [nav, activity, view] = ["nav", "activity", "view"].map((id) => document.getElementById(id));
let leaving = new AbortController();
let shown = "";
let timer;
let unkept = () => false;

const PREPARING = /^(?:Preparing|Fetching|Downloading|Converting|Compressing) /;

const route = () => location.hash.slice(2).split("/").map(decodeURIComponent);

async function show() {
  leaving.abort();
  unkept = () => false;
  const { signal } = (leaving = new AbortController());
  document.querySelectorAll("dialog").forEach((node) => node.close());
  const [page, name, part] = route();
  const link = (to, label, here) => el("a", { href: `#/${to}`, "aria-current": here && "page" }, label);
  const own = name && encodeURIComponent(name);
  fill(nav,
    link("", "Library", !page),
    own && [link(`chat/${own}`, "Chat", page === "chat"), link(`life/${own}`, "Life", ["life", "interview", "speakers"].includes(page)),
      link(`keeping/${own}`, "Keep", page === "keeping")],
    link("settings", "Settings", page === "settings"));
  const fromTab = Boolean(document.activeElement?.closest(".tabs"));
  const root = el("div", {}, el("p.empty", {}, "Opening…"));
  fill(view, root).focus({ preventScroll: true });
  refresh(); // A view may have to wait for a download, which shows meanwhile.
  // A view hears of every change in the library's state until it is left.
  const watch = (listener) => addEventListener("library", (event) => listener(event.detail), { signal });
  const guard = (test) => (unkept = test);
  try {
    await ({ chat, interview, keeping, life, review, settings, speakers }[page] ?? library)({ root, name, part, signal, watch, refresh, guard });
  } catch (error) {
    fill(root, el("div.page", {}, fault(error.message), el("a", { href: "#/" }, "Back to the library")));
  }
  if (fromTab) root.querySelector(".tabs [aria-current]")?.focus({ preventScroll: true });
  shown = "";
  refresh();
}

async function refresh() {
  if (!view.isConnected) return; // The user has quit.
  let busy = false;
  try {
    const state = await get("/api/library");
    const [page, name] = route();
    const job = [state.job, state.errand, state.personas.find((p) => p.name === name)?.job].find((each) => each?.running);
    busy = [state.job, state.errand, ...[...state.personas, ...state.drafts].map((p) => p.job)].some((each) => each?.running);
    if (shown !== (shown = JSON.stringify(state))) {
      const stuck = state.job?.error && !state.placement && page !== "settings";
      const whole = job === state.job && state.gigabytes ? `It fetches ${state.gigabytes} GB in all` : "This is fetched";
      const retry = () => call("POST", "/api/settings/retry").finally(refresh);
      fill(activity,
        job && progress(job, PREPARING.test(job.stage) && `${whole}, only once. If you stop, it goes on at the next start.`),
        stuck && fault([state.job.error, " ", button("Try again", retry), " ", el("a", { href: "#/settings" }, "Open Settings")]));
      dispatchEvent(new CustomEvent("library", { detail: state }));
    }
  } catch (error) {
    fill(activity, fault(error.message));
    shown = "";
  }
  clearTimeout(timer);
  timer = setTimeout(refresh, busy ? 1000 : 5000);
}

// A file dropped beside its target would otherwise replace the app.
for (const kind of ["dragover", "drop"]) addEventListener(kind, (event) => event.preventDefault());
addEventListener("beforeunload", (event) => unkept() && event.preventDefault());
addEventListener("hashchange", ({ oldURL, newURL }) => {
  if (!unkept()) return show();
  history.replaceState(null, "", oldURL);
  confirmLoss("Leave this answer?", "It hasn’t been kept yet.", "Leave it", () => {
    history.replaceState(null, "", newURL);
    show();
  });
});
applyTheme();
show();
