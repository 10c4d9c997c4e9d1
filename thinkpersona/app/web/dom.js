// Building the page. Strings only ever become text nodes, so a transcript can't be markup.

export function el(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const button = (label, onclick, kind = "", more = {}) =>
  el(`button${kind && "." + kind}`, { type: "button", onclick, ...more }, label);

export const field = (label, control, hint) =>
  el("label.field", {}, el("span", {}, label), control, hint && el("small", {}, hint));

export const select = (properties, options, chosen) =>
  el("select", properties, options.map(([value, label]) =>
    el("option", { value, selected: value === chosen }, label)));

export const fault = (message) => el("p.fault", { role: "alert" }, message);

export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

// The first few items of a list, with a button for the rest.
export function few(tag, items, most) {
  const more = () => fill(node, items).children[most].querySelector("button").focus();
  const node = el(tag, {}, items.length <= most + 1 ? items
    : [items.slice(0, most), el("li", {}, button(`Show ${items.length - most} more`, more, "quiet"))]);
  return node;
}

// A <q> brings its own marks. So those that a record has around the words go, and those within become single.
export function unquoted(text) {
  const inner = text.replace(/^["“]([^"“”]*)["”]?$|^([^"“”]*)["”]$/, "$1$2");
  return inner.replace(/(^|[\s(—])"|“/g, "$1‘").replace(/["”]/g, "’");
}

export const opening = (text, size) => (text.length > size ? `${text.slice(0, size).replace(/ \S*$/, "")} …` : text);

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function progress(job, note) {
  const known = job.total > 0;
  return el("div.progress", {},
    el("span", {}, job.stage, known && ` · ${Math.floor((100 * job.done) / job.total)}%`),
    el("progress", { "aria-label": job.stage, max: known && job.total, value: known && job.done }), note && el("span", {}, note));
}

export function picker(label, kind, chosen, more = {}) {
  const input = el("input", {
    type: "file",
    multiple: true,
    hidden: true,
    onchange() {
      if (input.files.length) chosen([...input.files]);
      input.value = "";
    },
    ...more,
  });
  return [button(label, () => input.click(), kind), input];
}

export function download(name, blob) {
  const href = URL.createObjectURL(blob);
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// It shows the reason if `submit` fails.
export function form(content, label, submit, ...others) {
  const [problem, go] = [el("div"), el("button.primary", {}, label)];
  const node = el("form", {
    async onsubmit(event) {
      event.preventDefault();
      if (node.ariaBusy) return;
      node.ariaBusy = "true"; // A disabled button would lose the keyboard's focus.
      fill(problem);
      try {
        await submit(new FormData(node));
      } catch (error) {
        fill(problem, fault(error.message));
      }
      node.ariaBusy = null;
    },
  }, content, el("div.settle", {}, problem, el("div.actions", {}, go, others)));
  return node;
}

export function dialog(title, kind, ...content) {
  const heading = el("h2", {}, title);
  const close = button("Close", () => node.close(), "quiet");
  const node = el(`dialog.${kind}`, { "aria-label": title, onclose: () => node.remove() },
    el("div.bar", {}, heading, close), content);
  document.body.append(node);
  node.showModal();
  return node;
}

// A form in a dialog. It stays open, with the reason, if `submit` fails.
export function ask(title, content, label, submit, kind = "primary") {
  const asked = form(content, label, async (given) => {
    await submit(given);
    node.close();
  });
  asked.querySelector(".settle .primary").className = kind;
  const node = dialog(title, "form", asked);
  asked.querySelector("input:not([type=radio], [type=checkbox]), select")?.focus();
  return node;
}

export const confirmLoss = (title, warning, label, act) =>
  ask(title, el("p", {}, warning), label, act, "danger");

export const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(9))].map((n) => n.toString(16).padStart(2, "0")).join("");
