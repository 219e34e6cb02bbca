// One builder for each kind in controls.py. A builder returns the elements that go beside the
// label and below it, and a function that shows a value.

function numberBox(control, id, set) {
  const step = Number.isInteger(control.step) ? 1 : "any";
  const attributes = { id, type: "number", min: control.low, max: control.high, step };
  return el("input.wb-number", { ...attributes, onchange: (event) => set(event.target.value) });
}

// Leave a box alone while it is being typed in.
function showTyped(box, value) {
  if (document.activeElement !== box || !box.dataset.typing) box.value = value;
}

function trackTyping(box) {
  box.addEventListener("input", () => (box.dataset.typing = "yes"));
  box.addEventListener("change", () => delete box.dataset.typing);
  return box;
}

function selectBox(id, set) {
  return el("select", { id, onchange: (event) => set(event.target.value) });
}

function checkBox(label, attributes) {
  return el("label.wb-check", {}, el("input", { type: "checkbox", ...attributes }), label);
}

const BUILDERS = {
  Number(control, id, set) {
    const { low, high, log } = control;
    const box = trackTyping(numberBox(control, id, set));
    const range = log ? { min: 0, max: 1, step: 0.02 } : { min: low, max: high, step: control.step };
    const slider = el("input", { type: "range", "aria-label": `${control.name} slider`, ...range });
    slider.value = range.min + (range.max - range.min) / 3;
    const slid = () => {
      if (!log) return Number(slider.value);
      const value = Number((low * (high / low) ** slider.value).toPrecision(2));
      return Math.min(high, Math.max(low, Number.isInteger(control.step) ? Math.round(value) : value));
    };
    slider.addEventListener("input", () => (box.value = slid()));
    slider.addEventListener("change", () => set(slid()));
    const auto = control.auto && checkBox("auto", {
      "aria-label": `${control.name}: auto`,
      onchange: (event) => set(event.target.checked ? "auto" : slid()),
    });
    if (auto) box.placeholder = "auto";
    const show = (value) => {
      if (auto) auto.firstChild.checked = value === "auto";
      slider.classList.toggle("wb-idle", value === "auto");
      showTyped(box, value === "auto" ? "" : value);
      if (value === "auto" || slid() === value) return;
      slider.value = log ? Math.log(value / low) / Math.log(high / low) : value;
    };
    return { beside: box, below: el("div.wb-row", {}, slider, auto), show };
  },

  Seed(control, id, set) {
    const box = trackTyping(numberBox(control, id, set));
    const draw = button("New seed", () => set(Math.floor(Math.random() * 10000)));
    return { beside: el("span.wb-row", {}, draw, box), show: (value) => showTyped(box, value) };
  },

  Numbers(control, id, set) {
    const box = trackTyping(el("input.wb-number.wb-wide", { id, onchange: () => set(box.value) }));
    return { beside: box, show: (values) => showTyped(box, values.join(", ")) };
  },

  Toggle(control, id, set) {
    const box = el("input", { id, type: "checkbox", onchange: () => set(box.checked) });
    return { beside: box, show: (value) => (box.checked = value) };
  },

  Text(control, id, set) {
    const attributes = { id, type: "text", maxlength: control.longest, spellcheck: "false" };
    const box = trackTyping(el("input", attributes));
    box.addEventListener(control.view ? "input" : "change", () => set(box.value));
    return { below: box, show: (value) => showTyped(box, value) };
  },

  Choice(control, id, set) {
    const select = selectBox(id, set);
    for (const [value, label] of Object.entries(control.options)) select.add(new Option(label, value));
    return { below: select, show: (value) => (select.value = value) };
  },

  Column(control, id, set) {
    const select = selectBox(id, set);
    const show = (value, names = []) => {
      const options = names.map((name) => new Option(control.view && /^\d+$/.test(name) ? `channel ${name}` : name, name));
      select.replaceChildren(...(control.view ? [] : [new Option("(none)", "")]), ...options);
      select.selectedIndex = Math.max(0, [...select.options].findIndex((o) => o.value === value));
    };
    return { below: select, show, needsColumns: true };
  },

  Choices(control, id, set) {
    const list = el("div.wb-checks", { id, role: "group", "aria-label": control.name });
    const boxes = () => [...list.querySelectorAll("input")];
    const onchange = () => set(boxes().filter((box) => box.checked).map((box) => box.value));
    const fill = onChange((options) =>
      list.replaceChildren(...options.map(([value, label]) => checkBox(label, { value, onchange }))));
    const fixed = Object.entries(control.options);
    const show = (values, names = []) => {
      fill(fixed.length ? fixed : names.map((name) => [name, name]));
      const all = !boxes().some((box) => values.includes(box.value));
      for (const box of boxes()) box.checked = all || values.includes(box.value);
    };
    return { below: list, show, needsColumns: !fixed.length };
  },
};

// A labelled control, and a function that brings it up to date with a frame.
function buildControl(control, hidden, send) {
  const id = uniqueId();
  let edits = 0;
  const set = (value) => {
    edits += 1;
    send({ type: "set", changes: { [control.key]: value } });
  };
  const { beside, below, show, needsColumns } = BUILDERS[control.kind](control, id, set);
  const label = el("label", { for: id }, control.symbol && withSubscript(control.symbol), control.name);
  const node = el("div.wb-control", { "data-key": control.key, "data-kind": control.kind, title: control.hint },
    el("div.wb-row.wb-label", {}, label, beside), below, el("p.wb-hint", {}, control.hint));
  // An edit counts as a change even if it was refused, so that the old value comes back.
  const showChanged = onChange(([value, names]) => show(value, names));
  const update = ({ settings, options }) => {
    const names = options[control.key];
    const applies = !control.sources.length || control.sources.includes(settings.source);
    node.hidden = hidden || !applies || Boolean(needsColumns && !(names?.length > 1));
    showChanged([settings[control.key], names, edits]);
  };
  return { node, update };
}
