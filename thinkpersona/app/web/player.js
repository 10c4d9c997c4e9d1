// Playing a stretch of a recording. One plays at a time.

import { get, persona, query } from "./api.js";
import { button, fill } from "./dom.js";

const audio = new Audio();
let playing = null;

export const seconds = (time) => (time ?? "0").split(":").reduce((sum, part) => 60 * sum + Number(part), 0);

export function hush() {
  audio.pause();
  playing?.done();
  playing = null;
}

// `stretch` gives the recording's address, and the seconds to play from and to.
export function playButton(label, about, stretch) {
  const node = button(label, async () => {
    const again = playing?.node === node;
    hush();
    if (again) return;
    const own = (playing = { node, done: () => fill(node, label).setAttribute("aria-pressed", false) });
    fill(node, "Stop").setAttribute("aria-pressed", true);
    try {
      const { src, from, to } = await stretch();
      if (playing !== own) return;
      audio.src = `${src}#t=${from}${to > from ? `,${to}` : ""}`;
      await audio.play();
      audio.addEventListener("pause", () => playing === own && hush(), { once: true });
    } catch {
      if (playing !== own) return;
      hush();
      fill(node, "This can’t be played here");
    }
  }, "play", { "aria-label": `${label} ${about}`, "aria-pressed": "false" });
  return node;
}

// Times are in whole seconds, so it plays one more, not to cut the last word.
export const hearButton = (name, { source, start, end, time }) => playButton("Hear it", `in their own voice, at ${time}`, async () => {
  const { from, to } = await get(`${persona(name)}/clip${query({ source, start, end })}`);
  return { src: `${persona(name)}/recording${query({ source })}`, from: seconds(from), to: to && seconds(to) + 1 };
});

addEventListener("hashchange", hush);
