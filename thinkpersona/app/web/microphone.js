// Speaking instead of typing. The sound goes to this computer's Whisper, and nowhere else.

import { call, get, query, upload } from "./api.js";
import { button, el, fault, fill, newId } from "./dom.js";

const SUFFIXES = { "audio/webm": "webm", "audio/ogg": "ogg", "audio/mp4": "m4a" };
const TROUBLES = {
  NotAllowedError: "The browser wasn’t allowed to use the microphone. Allow it beside the address, or type instead.",
  NotFoundError: "No microphone was found. Plug one in, or type instead.",
};

async function opened() {
  if (!navigator.mediaDevices) throw new Error("A browser only gives its microphone to localhost or an HTTPS address. Type instead.");
  await get("/api/dictation");
  return navigator.mediaDevices.getUserMedia({ audio: true }).catch((error) => {
    throw new Error(TROUBLES[error.name] ?? "The microphone can’t be opened. Close other programs that use it, or type instead.");
  });
}

// `heard` gets the upload that holds the sound, and its lines. It has to discard that upload.
export function microphone({ label, minutes, signal, heard, changed = () => {} }) {
  const notice = el("div.notice", { role: "status" });
  let recorder = null;
  let busy = false;

  function show(text, note) {
    fill(node, text).classList.toggle("live", text === "Done");
    fill(notice, note);
    busy = text !== label;
    changed(busy);
  }

  async function written(sound) {
    const draft = newId();
    const name = `speech.${SUFFIXES[sound.type.split(";")[0]] ?? "webm"}`;
    show("Wait", el("p.muted.waiting", {}, "Writing it down"));
    try {
      await call("PUT", upload(draft) + query({ name }), sound);
    } catch (error) {
      const rescue = el("a", { href: URL.createObjectURL(sound), download: name }, "Save the recording");
      return show(label, fault([error.message, " ", rescue]));
    }
    let lines = [];
    try {
      lines = await call("POST", `${upload(draft)}/words`);
      show(label, !lines.length && fault("No words could be made out. Say it again, or type it."));
    } catch (error) {
      show(label, fault(error.message));
    }
    if (signal.aborted) call("DELETE", upload(draft));
    else heard(draft, lines);
  }

  async function record() {
    show("Wait");
    const stream = await opened();
    const release = () => stream.getTracks().forEach((track) => track.stop());
    if (signal.aborted) return release();
    const pieces = [];
    const own = (recorder = new MediaRecorder(stream));
    const limit = setTimeout(() => own.stop(), minutes * 60_000);
    own.ondataavailable = (event) => pieces.push(event.data);
    own.onstop = () => {
      clearTimeout(limit);
      release();
      recorder = null;
      if (!signal.aborted) written(new Blob(pieces, { type: pieces[0]?.type }));
    };
    own.start();
    show("Done", el("p.muted", {}, "Listening. Press Done when you have finished."));
  }

  const node = button(label, () => {
    if (recorder) recorder.stop();
    else if (!busy) record().catch((error) => show(label, fault(error.message)));
  }, "microphone");
  signal.addEventListener("abort", () => recorder?.stop());
  return { node, notice };
}
