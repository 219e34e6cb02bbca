// A recording: the lab's own page, with a deck in place of the kernel and a slider in its player.

const LEAST_FIGURE_PX = 110;
// Everything that would need the kernel. The tabs do not.
const NEEDS_KERNEL = ":is(.wb-control:not([data-kind=Tabs]), .wb-matrices) :is(input, select, textarea, button), [data-send]";

function buildRecordedPlayer(send, onFrame) {
  let busy = false;
  const showBusy = (value) => {
    busy = value;
    setText(play, busy ? "Pause" : "Play");
  };
  const play = button("Play", () => (send({ type: busy ? "pause" : "play" }), showBusy(!busy)));
  play.classList.add("wb-primary");
  const [step, back] = [["Step", 1], ["Back", -1]].map(([label, by]) => button(label, () => send({ type: "move", by })));
  const slider = el("input.wb-seek", { type: "range", min: 0, value: 0, "aria-label": "Frame" });
  slider.addEventListener("input", () => send({ type: "seek", place: slider.valueAsNumber }));
  const count = el("span.wb-hint.wb-count");
  const update = (frame) => {
    const { place, length } = frame;
    showBusy(frame.busy);
    Object.assign(slider, { max: length - 1, value: place, disabled: length === 1 });
    setText(count, `${place + 1} of ${length}`);
    setEnabled(play, length > 1);
    setEnabled(step, place < length - 1);
    setEnabled(back, place > 0);
    onFrame(frame);
  };
  return { buttons: [play, step, back, slider, count], update, showBusy };
}

// Says that this is a recording, and has a button for each move of its script. `did` names the
// move behind each frame of the run.
function buildMoves(did, seek) {
  const onlyRuns = did.every((move) => ["", "Step", "Play"].includes(move));
  const starts = onlyRuns ? [] : [...did.keys()].filter((i) => did[i] && did[i] !== did[i - 1]);
  const buttons = starts.map((place, i) => button(`${i + 1}. ${did[place]}`, () => seek(place)));
  const text = starts.length ? "This is a recording of these moves:" : "This is a recording, so its settings stay as they are.";
  const update = ({ take, place }) => {
    const current = take ? -1 : starts.filter((start) => start <= place).length - 1;
    buttons.forEach((each, i) => each.setAttribute("aria-current", i === current));
  };
  return { node: el("div.wb-row.wb-wrap.wb-moves", {}, el("span.wb-hint", {}, text), ...buttons), update };
}

// For a recording in a window of its own: choose its panels, and copy the code for a slide.
function buildSlideDrawer(title, panels, chosen, choose) {
  const code = el("input.wb-link", { type: "text", readonly: true, "aria-label": "HTML for a slide" });
  const showCode = (keys) => {
    const file = location.pathname.split("/").pop() + (keys.length ? `?panels=${keys}` : "");
    code.value = `<iframe src="${file}" title="${title}" width="960" height="540"></iframe>`;
  };
  const onchange = () => {
    const keys = [...drawer.querySelectorAll(":checked")].map((box) => box.value);
    showCode(keys);
    choose(keys);
  };
  const boxes = panels.map((each) => checkBox(each.title, { value: each.key, checked: chosen.includes(each.key), onchange }));
  const drawer = el("div.wb-drawer", { hidden: true },
    el("div.wb-drawer-body", {}, el("div.wb-checks.wb-columns", {}, ...boxes), code,
      el("p.wb-hint", {}, "Tick the panels to show, and paste this into the slide. The file still holds them all.")),
    button("Close", () => (drawer.hidden = true)));
  showCode(chosen);
  return { buttons: [button("Use in a slide", () => (drawer.hidden = false))], drawer, update() {} };
}

// `options` has the `panels` to show, the parts to `hide`, and whether to `play` by itself. A
// recording that is told its window's `room` gives its chosen figures the height that is left.
function showRecording(host, data, options) {
  const { blueprint: recorded, texts, takes } = data;
  const stills = takes.flat();
  const panels = recorded.panels.map((panel) => ({ ...panel, click: null, opens: false, action: "" }));
  const tabs = recorded.controls.find(({ kind }) => kind === "Tabs");
  const presets = takes[0].map((still) => JSON.parse(texts[still.state.preset]));
  const blueprint = {
    ...recorded, panels, id: uniqueId(), lesson: "", hidden: [],
    presets: Object.fromEntries(Object.entries(recorded.presets).filter(([name]) => presets.includes(name))),
  };
  const held = panels.filter(({ key }) => stills.some((still) => still.panels[key] !== null));
  const isHeld = (key) => held.some((panel) => panel.key === key);
  const absent = options.panels.filter((key) => !isHeld(key));
  let chosen = [];
  let height = null;

  function adapt(frame) {
    frame.captions = Object.fromEntries(panels.map(({ key }) => [key, { ...frame.captions[key], hint: frame.captions[key].caption }]));
    if (absent.length) frame.notices.push(`This recording has no panel “${absent.join("” or “")}”. It has ${held.map(({ key }) => key).join(", ")}.`);
    if (!chosen.length) return frame;
    const has = (still) => chosen.some((key) => still.panels[key] !== null);
    const useful = stills.filter(has).map((still) => JSON.parse(texts[still.state.tab]));
    if (tabs) {
      const offered = (frame.options[tabs.key] ?? Object.entries(tabs.options)).filter(([tab]) => useful.includes(tab));
      frame.options[tabs.key] = offered.length > 1 ? offered : [];
    }
    const shown = chosen.filter((key) => frame.panels[key] !== null);
    for (const { key } of panels) {
      if (!chosen.includes(key)) frame.panels[key] = null;
      const figures = shown.filter((each) => Array.isArray(frame.panels[each]));
      if (figures.includes(key)) frame.captions[key].span = [12, 6, 4, 6][figures.length - 1] ?? 4;
      if (height) frame.captions[key].height = height;
    }
    return frame;
  }

  const deck = buildDeck({ blueprint, texts, takes }, adapt, options.play);
  const moves = buildMoves(takes[0].map((still) => JSON.parse(texts[still.state.did])), (place) => deck.send({ type: "seek", take: 0, place }));
  const [watch, settings] = [el("p.wb-watch"), el("p.wb-hint.wb-settings")];
  function onFrame(frame) {
    setText(watch, blueprint.presets[frame.preset || presets[0]] ?? "");
    moves.update(frame);
    setText(settings, frame.inWords);
    for (const node of root.querySelectorAll(NEEDS_KERNEL)) node.disabled ||= true;
  }
  const noDrawer = { buttons: [], drawer: el("div"), update() {} };
  const asked = options.panels.filter(isHeld);
  const first = asked.length ? asked : (recorded.chosen ?? []);
  const close = render({ model: deck, el: host }, {
    buildPlayer: (_, send) => buildRecordedPlayer(send, onFrame),
    buildSharing: () => (options.offersSlide ? buildSlideDrawer(blueprint.title, held, first, choose) : noDrawer),
  });
  const root = host.lastChild;
  root.classList.add("wb-recorded");
  root.dataset.hide = options.hide;
  // Where there is no side bar, the settings are a line of text.
  root.querySelector(".wb-main").prepend(watch, moves.node);
  root.querySelector(".wb-main").append(settings);

  function choose(keys) {
    [chosen, height] = [keys, null];
    root.classList.toggle("wb-chosen", keys.length > 0);
    const still = keys.length && stills.find((each) => each.panels[keys[0]] !== null);
    if (still) deck.openTab(JSON.parse(texts[still.state.tab]));
    if (root.dataset.frames) deck.send({ type: "redraw" });
  }
  choose(first);

  function fill() {
    const figures = [...root.querySelectorAll(".wb-card:not([hidden]) > .wb-plot:not([hidden])")];
    if (!chosen.length || !figures.length) return;
    const rows = new Set(figures.map((figure) => figure.parentNode.offsetTop)).size;
    const spare = Math.floor((options.room() - document.body.offsetHeight) / rows);
    const next = Math.max(LEAST_FIGURE_PX, Math.min(...figures.map((figure) => figure.offsetHeight)) + spare);
    // It shrinks at once, but does not grow back each time that a line of text gets shorter.
    if (next === height || (height && spare >= 0 && spare < 24)) return;
    height = next;
    deck.send({ type: "redraw" });
  }
  if (options.room) {
    const fillSoon = () => requestAnimationFrame(fill);
    new ResizeObserver(fillSoon).observe(root);
    window.addEventListener("resize", fillSoon);
  }

  // It plays by itself once it is seen, unless the reader has asked for less motion.
  const inView = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting) || !root.dataset.frames) return;
    inView.disconnect();
    root.querySelector(".wb-primary").click();
  });
  if (options.play && !matchMedia("(prefers-reduced-motion: reduce)").matches) {
    const drawn = new MutationObserver(() => (drawn.disconnect(), inView.observe(root)));
    drawn.observe(root, { attributeFilter: ["data-frames"] });
  }
  return close;
}
