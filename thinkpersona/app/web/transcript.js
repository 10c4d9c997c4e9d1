// The transcript, opened at some words, with the recording if there is one.

import { get, persona, query } from "./api.js";
import { dialog, el, fault, fill } from "./dom.js";
import { hush, seconds } from "./player.js";

export async function openTranscript(name, { source, start, end }, ...above) {
  hush();
  const body = el("div.reading");
  dialog("In their own words", "drawer", above, body);
  try {
    const found = await get(`${persona(name)}/transcript${query({ source, start, end })}`);
    const mark = el("mark", {}, found.quote);
    const where = [source, found.chapter && `chapter ${found.chapter}`, found.page && `page ${found.page}`, found.time];
    fill(body,
      el("p.muted", {}, where.filter(Boolean).join(" · ")),
      found.recording && el("audio", {
        controls: true,
        autoplay: Boolean(found.time),
        "aria-label": "The recording",
        src: `${persona(name)}/recording${query({ source })}#t=${seconds(found.time)}`,
      }),
      el("div.transcript", { tabindex: 0, role: "group", "aria-label": "Transcript" }, found.before, mark, found.after));
    mark.scrollIntoView({ block: mark.offsetHeight < 0.8 * mark.parentNode.clientHeight ? "center" : "start" });
  } catch (error) {
    fill(body, fault(error.message));
  }
}
