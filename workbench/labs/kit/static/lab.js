// A lab's page: lays out the blueprint, sends what the user does, and draws the frames.

function buildSideBar(blueprint, controls, send) {
  const preset = el("select", { "aria-label": "Preset" }, new Option("Choose a preset…", ""),
    ...Object.keys(blueprint.presets).map((name) => new Option(name, name)));
  preset.addEventListener("change", () => preset.value && send({ type: "preset", name: preset.value }));
  const watch = el("p.wb-watch");
  const node = el("aside.wb-side", {}, el("div.wb-control", { hidden: blueprint.hidden.length > 0 || preset.length < 2 }, preset, watch));
  const uploader = blueprint.uploadLimit && buildUploader(blueprint, send);
  const groups = new Map();
  for (const { key, kind, place } of blueprint.controls) {
    if (["Tabs", "Matrices"].includes(kind) || blueprint.panels.some((panel) => panel.key === place)) continue;
    if (!groups.has(place)) {
      const open = !blueprint.folded.includes(place);
      groups.set(place, el("details.wb-group", { open }, el("summary", {}, place)));
    }
    groups.get(place).append(controls[key].node);
    if (key === "source" && uploader) groups.get(place).append(uploader.node);
  }
  node.append(...groups.values());
  // A control that an alert names comes into view.
  const unfold = onChange((alert) => {
    for (const { name, place } of blueprint.controls) {
      if (alert.includes(`“${name}”`)) groups.get(place)?.setAttribute("open", "");
    }
  });
  const update = (frame) => {
    preset.value = frame.preset;
    setText(watch, blueprint.presets[frame.preset] ?? "");
    if (uploader) {
      uploader.update(frame);
      const needed = ["own", "model"].includes(frame.settings.source);
      uploader.node.hidden = blueprint.hidden.includes("source") && !needed;
    }
    unfold(frame.alert);
    for (const group of groups.values()) group.hidden = !group.querySelector(".wb-control:not([hidden])");
  };
  return { node, update };
}

// Nothing may move the figures while they play. So the notices above them then keep their room,
// and a new one floats at the foot of the view until the run rests.
function buildNotices() {
  const [above, floating] = [el("div.wb-notices"), el("div.wb-floating")];
  const notice = (text) => el("p.wb-notice", {}, text);
  const showAbove = onChange((texts) => above.replaceChildren(...texts.map(notice)));
  const showFloating = onChange((texts) => floating.replaceChildren(...texts.map(notice)));
  let settled = [];
  const update = ({ notices, busy }) => {
    if (!busy) showAbove((settled = notices));
    for (const node of above.children) node.classList.toggle("wb-past-notice", !notices.includes(node.textContent));
    showFloating(notices.filter((text) => !settled.includes(text)));
  };
  return { above, floating, update };
}

function buildHeader(blueprint, sharing) {
  const target = linkTarget(blueprint);
  const link = (style, name, text) => el(`a.${style}`, { href: notebookUrl(blueprint, name), target }, text);
  const lesson = !location.pathname.endsWith(blueprint.lesson) && link("wb-lesson", blueprint.lesson, "Lesson");
  return el("header.wb-head", {},
    el("div", {},
      el("div.wb-row", {}, blueprint.app && link("wb-home", "app.ipynb", "Workbench"),
        el(blueprint.app ? "h1" : "h2", {}, blueprint.title)),
      el("p", {}, blueprint.sentence), lesson && adviceOnLinks(blueprint)),
    el("nav.wb-row", {}, lesson, ...sharing.buttons));
}

// `fittings` builds the two parts in which a live lab and a recording differ.
function render({ model, el: host }, fittings) {
  const blueprint = model.get("blueprint");
  const root = rootElement(blueprint.app);
  const view = uniqueId();
  let sent = 0;
  let paused = 0;
  let alive = true;
  let lost = false;
  let lastFrame = null;
  // What the controls show, which the kernel may not have heard of.
  let settings = {};
  const kept = keptSettings(blueprint);
  let restored = kept.take();
  const send = (message, buffers) => {
    if (lost) return;
    settings = { ...settings, ...message.changes };
    root.classList.add("wb-waiting");
    model.send({ ...message, view, number: ++sent }, undefined, buffers);
    if (message.type === "pause") paused = sent;
  };

  const controls = Object.fromEntries(blueprint.controls.map((control) => [control.key, control.kind === "Matrices"
    ? buildGrid(control, blueprint, send) : buildControl(control, blueprint.hidden.includes(control.key), send)]));
  const panels = Object.fromEntries(blueprint.panels.map((panel) => {
    const own = blueprint.controls.filter(({ kind, place }) => place === panel.key && kind !== "Tabs");
    return [panel.key, buildPanel(panel, own.map(({ key }) => controls[key].node), send, blueprint)];
  }));
  const side = buildSideBar(blueprint, controls, send);
  const player = fittings.buildPlayer(blueprint, send);
  const sharing = fittings.buildSharing(blueprint, send);
  const status = el("p.wb-status", { role: "status" }, "Starting.");
  const compiling = el("p.wb-compiling", { role: "status", hidden: true },
    "Compiling the numerical code that this lab needs. That happens once, and can take half a minute.");
  // One kernel follows another, so the sentence outlasts the gaps between them.
  let compiled;
  function showCompiling(now) {
    clearTimeout(compiled);
    if (now) compiling.hidden = false;
    else compiled = setTimeout(() => (compiling.hidden = true), 300);
  }
  const alert = el("p.wb-alert", { role: "alert" });
  function showAlert(text) {
    const news = text && text !== alert.textContent;
    setText(alert, text);
    // Not as the lab opens, which would scroll a notebook away from its reader.
    if (news && sent > 1) alert.scrollIntoView({ block: "nearest" });
  }
  const notices = buildNotices();
  const preview = el("div.wb-preview");
  const grid = el("div.wb-grid", {}, ...Object.values(panels).map((panel) => panel.node));
  const tabs = blueprint.controls.filter(({ kind }) => kind === "Tabs").map(({ key }) => controls[key].node);
  // Which cards belong to the open tab is known only from the first frame.
  for (const panel of Object.values(panels)) panel.node.hidden = tabs.length > 0;
  const bar = el("div.wb-player", {}, el("div.wb-row", {}, ...player.buttons), compiling, status);
  const lostNotice = buildLostNotice(blueprint, model);
  const body = el("div.wb-body", {}, side.node, el("div.wb-main", {},
    el("div.wb-top", {}, bar, alert), notices.above, preview, ...tabs, grid, notices.floating));
  root.append(buildHeader(blueprint, sharing), lostNotice.node, sharing.drawer, body);
  host.append(root);

  // The status line must not move the figures either.
  const holdHeight = onChange((busy) => (bar.style.height = busy ? `${bar.offsetHeight}px` : ""));
  const showPreview = onChange((html) => (preview.innerHTML = html));
  const noteSettings = onChange(() => Object.values(panels).forEach((panel) => panel.settingsChanged()));
  if (controls.matrices) preview.after(controls.matrices.node);
  // Counted for the tests and the benchmark: all frames, and those that changed a panel.
  let [frames, pictures] = [0, 0];

  // When no frame has come for a moment, plotly replaces the sketches, one panel at a time.
  let finishing;
  function finishSoon(Plotly, busy, delay = busy ? 1000 : 150) {
    clearTimeout(finishing);
    const next = Object.values(panels).find((panel) => panel.isSketched());
    root.classList.toggle("wb-finishing", Boolean(next) && !busy);
    if (next) finishing = setTimeout(() => (next.draw(Plotly), finishSoon(Plotly, busy, 0)), delay);
  }

  function restore(frame) {
    const changed = Object.entries(restored).filter(([key, value]) => JSON.stringify(value) !== JSON.stringify(frame.settings[key]));
    restored = null;
    if (changed.length) send({ type: "set", changes: Object.fromEntries(changed) });
  }

  function showLost(cause) {
    lost = body.inert = Boolean(cause);
    lostNotice.show(cause, lastFrame);
    if (!lost) return send({ type: "hello" });
    player.showBusy(false);
    root.classList.remove("wb-waiting");
  }

  async function showFrame(frame) {
    lastFrame = frame;
    if (restored) restore(frame);
    for (const [key, content] of Object.entries(frame.panels)) panels[key].take(content);
    for (const [key, panel] of Object.entries(frame.captions)) panels[key].caption(panel);
    // A frame from before the user's latest action must not undo that action on the page.
    const upToDate = () => frame.handled[view] === sent;
    const dragging = Object.values(panels).some((panel) => panel.handles.isHeld()) || root.querySelector("[data-held]");
    if (upToDate()) {
      settings = frame.settings;
      for (const part of [...Object.values(controls), side, player]) part.update(frame);
      // Browsers limit how often a page may rewrite its URL.
      if (!dragging) sharing.update(frame);
    }
    status.setAttribute("aria-live", frame.busy ? "off" : "polite");
    holdHeight(frame.busy);
    setText(status, frame.status);
    showAlert(frame.alert);
    notices.update(frame);
    showPreview(frame.preview);
    noteSettings(frame.query + frame.file);
    grid.classList.toggle("wb-stale", !frame.current);
    const Plotly = await library.promise;
    // The kernel prepares the next frame while this one is drawn.
    model.send({ type: "taken", number: frame.number });
    if (frame.handled[view] < paused) return; // The answer to Pause follows, and draws it all.
    try {
      await Promise.all(Object.values(panels).map((panel) => panel.sketch(Plotly)));
    } finally {
      root.dataset.frames = ++frames;
      if (Object.keys(frame.panels).length) root.dataset.pictures = ++pictures;
      finishSoon(Plotly, frame.busy || dragging);
      if (upToDate()) {
        root.classList.remove("wb-waiting");
        for (const panel of Object.values(panels)) panel.handles.answered();
      }
    }
  }

  function receive(message, buffers) {
    if (message.type === "frame") showFrame(message);
    else if (message.type === "plotly") receivePlotly(buffers[0]);
    else if (message.type === "compiling") showCompiling(message.now);
    else if (message.type === "alert") showAlert(message.alert);
    // Every view of a lab hears every answer. Only the one that asked takes a file.
    else if (message.type === "file" && message.view === view) download(message.name, buffers[0]);
  }

  model.on("msg:custom", receive);
  root.classList.add("wb-waiting");
  hearDespiteLateStart(model, blueprint.id).then(() => {
    requestPlotly(model, () => alive && !lost);
    send({ type: "hello" });
  });
  const unwatch = watchKernel(model, () => root.classList.contains("wb-waiting") || lastFrame?.busy, showLost);
  const keep = () => kept.keep(settings);
  window.addEventListener(RELOADING, keep);

  return () => {
    alive = false;
    unwatch();
    clearTimeout(finishing);
    window.removeEventListener(RELOADING, keep);
    model.off("msg:custom", receive);
    for (const panel of Object.values(panels)) panel.close();
  };
}
