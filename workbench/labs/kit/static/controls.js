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

// A value that is not on offer shows as the first option.
function fillSelect(select, offered, chosen) {
  select.replaceChildren(...offered.map(([value, label]) => new Option(label, value)));
  select.selectedIndex = Math.max(0, offered.findIndex(([value]) => value === chosen));
}

function checkBox(label, attributes) {
  return el("label.wb-check", {}, el("input", { type: "checkbox", ...attributes }), label);
}

// While a slider is held, sends its latest value whenever the last one has been answered.
function followWhileHeld(slider, slid, set) {
  slider.addEventListener("pointerdown", () => {
    let sent = slid();
    let moved = false;
    slider.dataset.held = "yes";
    const follow = () => {
      if (!slider.dataset.held) return moved && set(slid());
      if (slid() !== sent && !slider.closest(".wb-waiting")) {
        moved = true;
        set((sent = slid()));
      }
      requestAnimationFrame(follow);
    };
    requestAnimationFrame(follow);
  });
  for (const end of ["pointerup", "pointercancel", "blur"]) slider.addEventListener(end, () => delete slider.dataset.held);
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
    if (control.live) followWhileHeld(slider, slid, set);
    const auto = control.auto && checkBox("auto", {
      "aria-label": `${control.name}: auto`,
      onchange: (event) => set(event.target.checked ? "auto" : slid()),
    });
    if (auto) box.placeholder = "auto";
    const show = (value) => {
      if (slider.dataset.held) return;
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
    const isLong = control.most > 4;
    if (isLong) box.style.cssText = "width:100%;text-align:left";
    return { [isLong ? "below" : "beside"]: box, show: (values) => showTyped(box, values.join(", ")) };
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

  Lines(control, id, set) {
    const box = trackTyping(el("textarea", { id, rows: 2, spellcheck: "false", onchange: () => set(box.value) }));
    return { below: box, show: (values) => showTyped(box, values.join("\n")) };
  },

  // `offered` holds the [value, label] pairs that the run offers now.
  Choice(control, id, set) {
    const select = selectBox(id, set);
    const show = (value, offered = Object.entries(control.options)) => fillSelect(select, offered, value);
    return { below: select, show };
  },

  Tabs(control, id, set) {
    const strip = el("div.wb-tabs", { id, role: "tablist", "aria-label": control.name });
    const fill = onChange((offered) => strip.replaceChildren(...offered.map(([value, label]) =>
      el("button", { type: "button", role: "tab", onclick: () => set(value) }, label))));
    const show = (chosen, offered = Object.entries(control.options)) => {
      fill(offered);
      const open = Math.max(0, offered.findIndex(([value]) => value === chosen));
      [...strip.children].forEach((tab, i) => tab.setAttribute("aria-selected", i === open));
    };
    return { below: strip, show };
  },

  Column(control, id, set) {
    const select = selectBox(id, set);
    const show = (value, offered = []) => fillSelect(select, control.view
      ? offered.map(([name, label]) => [name, /^\d+$/.test(label) ? `channel ${label}` : label])
      : [["", "(none)"], ...offered], value);
    return { below: select, show, needsColumns: true };
  },

  Part(control, id, set) {
    const select = selectBox(id, set);
    return { below: select, show: (value, offered = []) => fillSelect(select, offered, String(value)), needsColumns: true };
  },

  Span(control, id, set) {
    // Choosing one end takes the other to the table's edge. Choosing none clears both.
    const choose = (value) => set(value ? [first.value || first.options[1].value, last.value || [...last.options].at(-1).value] : []);
    const [first, last] = [selectBox(id, choose), selectBox(null, choose)];
    last.setAttribute("aria-label", `${control.name}: the last`);
    const show = (ends, offered = []) => [first, last].forEach((select, i) =>
      fillSelect(select, [["", "(none)"], ...offered], ends[i]));
    return { below: el("div.wb-row", {}, first, "to", last), show, needsColumns: true };
  },

  Choices(control, id, set) {
    const list = el("div.wb-checks", { id, role: "group", "aria-label": control.name });
    const boxes = () => [...list.querySelectorAll("input")];
    const onchange = () => set(boxes().filter((box) => box.checked).map((box) => box.value));
    const fill = onChange((options) =>
      list.replaceChildren(...options.map(([value, label]) => checkBox(label, { value, onchange }))));
    const fixed = Object.entries(control.options);
    const show = (values, offered = fixed) => {
      fill(offered);
      const all = !control.empty && !boxes().some((box) => values.includes(box.value));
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
  const update = ({ settings, options, unused, file, modelFile }) => {
    const names = options[control.key];
    const applies = (!control.sources.length || control.sources.includes(settings.source))
      && !unused.includes(control.key) && Boolean(modelFile || !control.needs_model)
      && (!control.suffixes.length || control.suffixes.some((suffix) => file.toLowerCase().endsWith(suffix)));
    node.hidden = hidden || !applies || names?.length === 0 || Boolean(needsColumns && !(names?.length > 1));
    showChanged([settings[control.key], names, edits]);
  };
  return { node, update };
}
