// One file's speakers and turns, which can be given to others or left out.

import { inPlainWords } from "./api.js";
import { ask, button, count, el, field, fill, opening, select, unquoted } from "./dom.js";
import { playButton, seconds } from "./player.js";

const PAGE = 40;
const SAMPLE = 160;
const SAMPLE_SECONDS = 10;
// A speaker's name may be any text, so the other choices start with what a name can't.
const [NOBODY, OUT, NEW] = ["\nnobody", "\nout", "\nnew"];

const shown = (speaker) => (speaker === NOBODY ? "Unmarked" : speaker);
const sent = (speaker) => (speaker === NOBODY ? null : speaker);

// `src` is the recording's address. `chosen` hears the narrator's label whenever it changes.
export function sheet(file, src, chosen) {
  const all = file.turns.map((turn, index) => ({ ...turn, index, was: turn.speaker ?? NOBODY, speaker: turn.speaker ?? NOBODY }));
  const turns = all.filter((turn) => turn.text);
  const speakers = () => [...new Set(turns.map((turn) => turn.speaker))];
  let narrator = file.undecided ? "" : file.narrator ?? NOBODY;
  let [only, listed] = ["", PAGE];
  const [cards, choice, filters, list] = [el("ul.cards.voices"), el("div"), el("div.actions"), el("ol.turns")];

  // Times are in whole seconds, so a sample keeps a second clear of whoever spoke before.
  function listen(turn, about, sample) {
    const [from, next] = [seconds(turn.time), all.slice(turn.index + 1).find((later) => later.time)];
    const to = next ? seconds(next.time) : from + 60;
    const stretch = sample && to - from > 3 ? { from: from + 1, to: Math.min(to, from + SAMPLE_SECONDS) } : { from, to: to + 1 };
    return src && turn.time && playButton("Listen", about, () => ({ src, ...stretch }));
  }

  function rename(old, name) {
    const plain = name.trim().replace(/\s+/g, " ");
    const now = name === NOBODY ? name : plain;
    if (!now) throw new Error("The name is empty. Give a name such as Rosa Vale.");
    for (const turn of all) if (turn.speaker === old) turn.speaker = now;
    if (narrator === old) chosen(sent((narrator = now)));
    only = "";
    draw();
  }

  const nameField = (label, value) => field(label, el("input", { name: "name", required: true, maxlength: 60, value }));

  function card([speaker, own], total) {
    const size = own.reduce((sum, turn) => sum + turn.text.length, 0);
    const longest = own.reduce((a, b) => (b.text.length > a.text.length ? b : a));
    const others = speakers().filter((other) => other !== speaker).map((other) => [other, shown(other)]);
    return el(`li.card${speaker === narrator ? ".own" : ""}`, {},
      el("h3", {}, shown(speaker), speaker === narrator && el("small.tag", {}, "narrator")),
      el("p.muted", {}, `${count(own.length, "turn")} · ${Math.round((100 * size) / total)}% of the words`),
      el("q", {}, unquoted(opening(longest.text, SAMPLE))),
      el("div.actions", {},
        listen(longest, `to ${shown(speaker)}`, true),
        speaker !== NOBODY && button("Rename", () => ask(`Rename ${speaker}`, nameField("New name", speaker),
          "Rename", (form) => rename(speaker, form.get("name"))), "quiet", { "aria-label": `Rename ${speaker}` }),
        others.length > 0 && button("Same as…", () => ask(`Who is ${shown(speaker)}?`,
          field("The same person as", select({ name: "name" }, others)),
          "Merge", (form) => rename(speaker, form.get("name"))), "quiet", { "aria-label": `${shown(speaker)} is the same as…` })));
  }

  function row(turn) {
    const mark = () => {
      node.className = turn.out ? "out" : turn.speaker === narrator ? "own" : "";
      whose.value = turn.out ? OUT : turn.speaker;
    };
    const give = (speaker) => Object.assign(turn, speaker === OUT ? { out: true } : { speaker, out: false });
    const options = [...speakers().map((s) => [s, shown(s)]), [NEW, "Someone else…"], [OUT, "Leave out"]];
    const whose = select({
      "aria-label": `Who says “${opening(turn.text, 40)}”`,
      onchange() {
        if (whose.value !== NEW) {
          give(whose.value);
          drawSpeakers();
        } else {
          ask("Who says this?", nameField("Speaker’s name", ""), "Give it to them", (form) => {
            give(form.get("name").trim().replace(/\s+/g, " ") || turn.speaker);
            draw();
          });
        }
        mark();
      },
    }, options);
    const node = el("li", {},
      el("div", {}, whose, turn.time && el("small", {}, turn.time), listen(turn, `from ${turn.time}`)),
      el("p", {}, turn.text));
    mark();
    return node;
  }

  function drawSpeakers() {
    const kept = turns.filter((turn) => !turn.out);
    const total = kept.reduce((sum, turn) => sum + turn.text.length, 0);
    fill(cards, [...Map.groupBy(kept, (turn) => turn.speaker)].map((group) => card(group, total)));
  }

  function drawTurns() {
    const wanted = turns.filter((turn) => !only || (turn.out ? OUT : turn.speaker) === only);
    const more = () => {
      listed += 5 * PAGE;
      const at = list.children.length - 1;
      drawTurns();
      list.children[at].querySelector("select").focus();
    };
    fill(list, wanted.slice(0, listed).map(row), !wanted.length && el("li.muted", {}, "None."),
      wanted.length > listed && el("li", {}, button(`Show more (${count(wanted.length - listed, "turn")})`, more)));
    for (const node of filters.children) node.setAttribute("aria-pressed", node.value === only);
  }

  function draw() {
    const picker = select({
      required: true,
      onchange() {
        chosen(sent((narrator = picker.value)));
        drawSpeakers();
        drawTurns();
      },
    }, [["", "Choose…"], ...speakers().map((s) => [s, shown(s)])], narrator);
    const insist = file.doubt && speakers().length === 1 && el("label", {},
      el("input", { type: "checkbox", required: true }), "One person said all that I have kept.");
    fill(choice, insist, speakers().some((speaker) => speaker !== NOBODY)
      ? field("Narrator", picker, "Only this speaker’s words become memories.")
      : el("p", {}, "No speakers are marked, so all of it counts as one person’s words. For a novel, name the character."));
    fill(filters, [["", "All"], ...speakers().map((s) => [s, shown(s)]), [OUT, "Left out"]].map(([value, label]) =>
      button(label, () => drawTurns((only = value), (listed = PAGE)), "quiet", { value })));
    drawSpeakers();
    drawTurns();
  }

  draw();
  const warnings = [
    file.doubt && `This looks like a dialogue (${file.doubt}), but no speakers are marked. Give the others’ turns to them below.`,
    file.turns.some((turn) => turn.time) && speakers().includes(NOBODY) && !file.undecided && narrator === NOBODY
      && "No voices were told apart. If anyone else speaks in the unmarked turns, give those turns to them, or leave them out.",
    ...file.warnings.map(inPlainWords),
  ].filter(Boolean);
  return {
    node: el("section.sheet", { "aria-label": file.name },
      el("h2", {}, file.name),
      warnings.map((warning) => el("p.warning", {}, warning)),
      cards, choice,
      file.left_out.length > 0 && el("details", {},
        el("summary", {}, `${count(file.left_out.length, "part")} that nobody said, left out`),
        el("dl", {}, file.left_out.slice(0, 5 * PAGE).map((part) => [el("dt", {}, part.why), el("dd", {}, opening(part.text, 400))]))),
      el("details", { open: Boolean(file.doubt) }, el("summary", {}, `Check who says what, in ${count(turns.length, "turn")}`), filters, list)),
    choices: () => ({
      narrator: sent(narrator),
      given: Object.fromEntries(all.filter((turn) => turn.speaker !== turn.was).map((turn) => [turn.index, sent(turn.speaker)])),
      left_out: all.filter((turn) => turn.out).map((turn) => turn.index),
    }),
  };
}
