// The grid of a model's matrices. `view` comes from grid.view, and every edit sends the whole model.

const GRID_HINTS = {
  hmm: "A row is a state: where it moves to, and what it emits.",
  "te-hmm": "In a symbol's T, row i and column j hold the chance of emitting it and moving from state i to j.",
  oom: "A symbol's τ acts on the state w, a column. Entries may be negative.",
  lds: "The state moves by A, with noise Q. It is seen through C, with noise R.",
};
const GRID_MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], Enter: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

// A decimal or a fraction. Anything else gives NaN.
function typedNumber(text) {
  const parts = text.replaceAll("−", "-").split("/").map((part) => (part.trim() ? Number(part) : NaN));
  return parts.length > 2 ? NaN : parts[0] / (parts[1] ?? 1);
}

// One matrix. Its boxes are in the order of its cells.
function buildBlock({ title, subscript, rows, columns }, commit) {
  const boxes = [];
  const box = (i, j) => {
    const place = boxes.length;
    const name = `${title} ${subscript}`.trim() + `, row ${rows[i]}` + (columns[j] && `, column ${columns[j]}`);
    const onkeydown = (event) => {
      const { key, target } = event;
      const [down, across] = GRID_MOVES[key] ?? [];
      // Left and right first take the caret to the end of what is being typed.
      const inText = target.dataset.typing && target.selectionStart !== (across < 0 ? 0 : target.value.length);
      if (down === undefined || (across && inText) || !(j + across in columns)) return;
      const next = boxes[place + down * columns.length + across];
      if (!next) return;
      event.preventDefault(); // Or the key would act in the next box too.
      next.focus();
    };
    const attributes = { "aria-label": name, inputmode: "text", spellcheck: "false", autocomplete: "off", onkeydown };
    boxes.push(trackTyping(el("input", { ...attributes, onfocus: (event) => event.target.select(), onchange: () => commit(place) })));
    return boxes[place];
  };
  const node = el("table.wb-block", {},
    el("caption", {}, el(title.length > 2 ? "span" : "var", {}, title, subscript && el("sub", {}, subscript))),
    el("tr", {}, el("td"), ...columns.map((name) => el("th", { "aria-hidden": !name && "true" }, name || "\u00a0"))),
    ...rows.map((name, i) => el("tr", {}, el("th", {}, name), ...columns.map((_, j) => el("td", {}, box(i, j))))));
  return { node, boxes };
}

function markBox(box, condition, value) {
  box.setAttribute("aria-invalid", Boolean(condition));
  box.title = condition || value;
}

function buildGrid(control, blueprint, send) {
  let [view, model, blocks, edits] = [null, null, [], 0];
  const set = (edit) => {
    edits += 1;
    send({ type: "set", changes: { [control.key]: JSON.stringify({ ...model, edit }) } });
  };
  const rowOf = (key, at) => at.slice(0, -1).reduce((part, i) => part[i], model[key]);
  const [about, hint, conditions] = [el("span"), el("p.wb-hint"), el("div.wb-conditions", { role: "status" })];
  const showConditions = (texts) => conditions.replaceChildren(...texts.slice(0, 4).map((text) => el("p", {}, text)));

  function commit(number, place) {
    const [{ key, cells, symmetric }, box] = [view.blocks[number], blocks[number].boxes[place]];
    const [[at], value] = [cells[place], typedNumber(box.value)];
    if (!Number.isFinite(value)) {
      markBox(box, "An entry must be a number, such as 0.25 or 1/3.");
      return showConditions([box.title]);
    }
    for (const each of symmetric ? [at, at.toReversed()] : [at]) rowOf(key, each)[each.at(-1)] = value;
    set();
  }

  const sizeBox = (name) => el("input", { type: "number", min: 1, onchange: (event) => set({ [name]: Number(event.target.value) }) });
  const [states, channels] = [sizeBox("states"), sizeBox("channels")];
  const symbols = trackTyping(el("input", { spellcheck: "false", title: "Their names, with spaces between them" }));
  symbols.addEventListener("change", () => set({ symbols: symbols.value.trim().split(/\s+/) }));
  const rescale = button("Make the sums 1", () => set("rescale"));
  const switcher = button("", () => set("switch"));
  const tools = el("div.wb-row.wb-wrap.wb-grid-tools", {}, el("label", {}, "States", states),
    el("label", {}, "Channels", channels), el("label", {}, "Symbols", symbols), switcher, rescale);
  const [holder, onward] = [el("div.wb-blocks"), el("nav.wb-onward", { "aria-label": "Open this model in another lab" })];
  const details = el("details", {}, el("summary", {}, el("b", {}, control.name), about), hint, holder, conditions, tools);
  const node = el("section.wb-matrices", { "data-key": control.key, hidden: true }, details, onward);

  const layOut = onChange(() => {
    blocks = view.blocks.map((block, number) => buildBlock(block, (place) => commit(number, place)));
    holder.replaceChildren(...blocks.map((block) => block.node));
  });
  const unfold = onChange((needed) => needed && (details.open = true));
  const show = onChange(([next, seed]) => {
    [view, model] = [next, JSON.parse(next.text)];
    layOut(view.blocks.map(({ title, subscript, rows, columns }) => [title, subscript, rows, columns]));
    view.blocks.forEach(({ key, cells }, number) => cells.forEach(([at, condition], place) => {
      const [box, value] = [blocks[number].boxes[place], rowOf(key, at)[at.at(-1)]];
      const text = String(Number(value.toPrecision(4)));
      if (box.value !== text) showTyped(box, text);
      markBox(box, condition, value);
    }));
    const isSeries = model.kind === "lds";
    setText(about, ` of ${view.summary}`);
    setText(hint, `${GRID_HINTS[model.kind]} Type a number or a fraction.`);
    setText(switcher, model.kind === "oom" ? "Write as an HMM" : "Write as an OOM");
    showConditions(view.conditions);
    Object.assign(states, { value: view.states, max: view.most });
    Object.assign(channels, { value: view.outputs.length, max: view.most });
    showTyped(symbols, view.outputs.join(" "));
    channels.parentNode.hidden = !isSeries;
    symbols.parentNode.hidden = switcher.hidden = rescale.hidden = isSeries;
    setEnabled(rescale, view.conditions.length > 0);
    const carried = new URLSearchParams({ seed, [control.key]: view.text });
    const others = view.labs.filter(([title]) => title !== blueprint.title);
    onward.hidden = view.conditions.length > 0;
    onward.replaceChildren("Open it in", ...others.map(([title, query]) =>
      el("a", { href: notebookUrl(blueprint, `app.ipynb?${query}&${carried}`), target: "_blank", rel: "noopener" }, title)));
    unfold(view.conditions.length > 0);
  });

  const update = ({ grid, settings, unused }) => {
    node.hidden = !grid || unused.includes(control.key) || blueprint.hidden.includes(control.key);
    // An edit counts as a change even if it was refused, so that the old value comes back.
    if (grid) show([grid, settings.seed ?? 0, edits]);
  };
  return { node, update };
}
