// Panels: cards that hold a plotly figure or HTML. plotly.js comes from the kernel, once a page.

const ASK_AGAIN_MS = 8000;
const library = (window.workbenchPlotly ??= { askedAt: -Infinity });
library.promise ??= new Promise((resolve) => (library.resolve = resolve));

// The lab that asked first may be closed before the answer comes, so the others ask again.
function requestPlotly(model, alive) {
  if (library.Plotly || !alive()) return;
  if (performance.now() - library.askedAt >= ASK_AGAIN_MS) {
    library.askedAt = performance.now();
    model.send({ type: "plotly" });
  }
  setTimeout(() => requestPlotly(model, alive), ASK_AGAIN_MS);
}

async function receivePlotly(gzipped) {
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const source = await new Response(stream).text();
  if (library.Plotly) return;
  const module = { exports: {} };
  // As it starts, plotly.js throws and catches an error. To trace that, Chrome would parse it all again.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = undefined;
  new Function("module", "exports", "define", source)(module, module.exports);
  Error.stackTraceLimit = stackTraceLimit;
  library.resolve((library.Plotly = module.exports));
}

const PLOT_CONFIG = {
  displaylogo: false,
  displayModeBar: false,
  showSendToCloud: false,
  showTips: false,
  typesetMath: false,
  doubleClick: "reset",
  doubleClickDelay: 350,
};
// plotly takes a longer move for a drag.
const DRAG_PX = 8;

// Report a click or a tap inside the axes, in data coordinates, not snapped to a point. It is
// held back for a moment, because a second one would make it a double click.
function onPlotTap(plot, report) {
  let held = null;
  const showWaiting = (on) => plot.closest(".wb").classList.toggle("wb-waiting", on);
  plot.addEventListener("pointerdown", (down) => {
    if (held !== null) {
      clearTimeout(held);
      held = null;
      return showWaiting(false);
    }
    const { xaxis, yaxis } = plot._fullLayout ?? {};
    if (!xaxis || plot.layout.scene || down.button !== 0) return;
    const box = plot.getBoundingClientRect();
    const x = down.clientX - box.left - xaxis._offset;
    const y = down.clientY - box.top - yaxis._offset;
    if (x < 0 || x > xaxis._length || y < 0 || y > yaxis._length) return;
    const point = [xaxis.p2d(x), yaxis.p2d(y)];
    // While a button is down, plotly covers the page: the release may land outside the plot.
    window.addEventListener("pointerup", (up) => {
      if (up.pointerId !== down.pointerId || Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) >= DRAG_PX) return;
      showWaiting(true);
      held = setTimeout(() => ((held = null), report(...point)), PLOT_CONFIG.doubleClickDelay);
    }, { once: true, capture: true });
  }, { capture: true });
}

function buildPanel(panel, controls, send, where) {
  const plot = el("div", { role: "img", "aria-label": panel.title });
  letTouchScroll(plot);
  const axisTitles = [el("span.wb-x-title"), el("span.wb-y-title")];
  const canvas = el("canvas", { width: 0, height: 0, "aria-hidden": "true" });
  const handles = buildHandles(plot, send);
  const saver = buildSaver(() => {
    const [layout, ...data] = parts.map((part) => JSON.parse(part));
    return { layout, data, panel, seen: zoomed ? plot.layout : null };
  });
  const holder = el("div.wb-plot", { style: `height:${panel.height}px` }, plot, canvas, ...axisTitles, handles.node, saver.node);
  const showText = onChange((text) => (plot.setAttribute("aria-label", text), saver.name(panel.title)));
  const onclick = ({ target }) => JSON.parse(target.dataset.send ?? "[]").forEach((message) => send(message));
  const html = el("div.wb-html", { onclick });
  const legend = el("div.wb-legend");
  const showLegend = onChange((entries) => legend.replaceChildren(...entries.map(legendItem)));
  const action = panel.action && button(panel.action, () => send({ type: "act", action: panel.key }));
  const [title, hint] = [el("h3", {}, panel.title), el("p.wb-hint", {}, panel.hint)];
  const node = el("section.wb-card", { "data-panel": panel.key, "data-span": panel.span },
    el("div.wb-row.wb-label", {}, title, action, ...controls),
    hint, legend, holder, html);
  if (panel.click) {
    holder.classList.add("wb-clickable");
    const [xKey, yKey] = panel.click;
    onPlotTap(plot, (x, y) => {
      aimed = true;
      send({ type: "set", changes: { [xKey]: Number(x.toFixed(2)), [yKey]: Number(y.toFixed(2)) } });
    });
  }
  if (panel.opens) {
    holder.classList.add("wb-clickable");
    onPlotTap(plot, (x, y) => {
      const rows = plot.layout.links ?? [];
      const query = rows[rows.length > 1 ? Math.round(y) : 0]?.[Math.round(x)];
      if (query) window.open(notebookUrl(where, `app.ipynb?${query}`), "_blank", "noopener");
    });
  }

  let parts = null;
  let stale = false;
  // The figure that plotly drew last, while a sketch may be laid over it.
  let drawn = null;
  let ink = "";
  let zoomed = false;
  let revision = 0;
  const ranges = {};
  let aimed = false;
  let width = 0;
  let height = panel.height;
  // plotly reads these at every draw. Left to the browser, each reading lays the page out again.
  Object.defineProperties(plot, { clientWidth: { get: () => width }, clientHeight: { get: () => height } });

  // `content` is HTML, null, or a figure's parts as JSON, with null for those that are unchanged.
  function take(content) {
    const isFigure = Array.isArray(content);
    parts = isFigure ? content.map((part, i) => part ?? parts?.[i]) : null;
    node.hidden = content === null;
    holder.hidden = legend.hidden = !isFigure;
    html.innerHTML = isFigure ? "" : (content ?? "");
    stale = true;
  }

  function caption(next) {
    stale ||= ["height", "title", "hint"].some((key) => next[key] !== panel[key]);
    panel = next;
    setText(title, panel.title);
    setText(hint, panel.hint);
    if (node.dataset.span !== String(panel.span)) node.dataset.span = panel.span;
  }

  function readFigure() {
    const [{ handles: points, ...layout }, ...data] = parts.map((part) => JSON.parse(part));
    const { fitted, titles } = fitLayout(layout, width, panel.height);
    showLegend(legendEntries(layout, data));
    showText(describeFigure(layout, data, panel.title, panel.hint));
    axisTitles.forEach((each, i) => setText(each, titles[i]));
    return { layout: fitted, data, points };
  }

  const isSketched = () => "sketch" in holder.dataset;

  // The quick way, if this figure allows it. Under the pointer, hover text and clicks need plotly.
  async function sketch(Plotly) {
    const pointedAt = holder.matches(":hover") && !handles.isHeld();
    if (!stale || !parts || !drawn || zoomed || pointedAt) return draw(Plotly, stale);
    const figure = readFigure();
    const moving = sketchFigure(canvas, plot, drawn, figure, ink)?.join("");
    if (moving === undefined) return draw(Plotly);
    handles.show(figure.points);
    stale = false;
    if (holder.dataset.sketch !== moving) holder.dataset.sketch = moving;
  }

  async function draw(Plotly, needed = stale || isSketched()) {
    if (!needed) return;
    stale = false;
    drawn = null;
    delete holder.dataset.sketch;
    if (!parts) return Plotly.purge(plot);
    if (!width || parts.includes(undefined)) return;
    const { layout: fitted, data, points } = readFigure();
    drawn = structuredClone({ layout: fitted, data }); // plotly writes in what it is given.
    ink = getComputedStyle(hint).color;
    if (fitted.scene) fitted.font.color = ink;
    if (fitted.height !== height) holder.style.height = `${(height = fitted.height)}px`;
    // plotly keeps a view while uirevision stays the same, even one that it chose by itself.
    fitted.uirevision = zoomed ? revision : ++revision;
    // It also drops the zoom on an axis that is given a new range, as one is when its curve grows.
    for (const axis of ["xaxis", "yaxis"].filter((each) => fitted[each])) {
      if (zoomed) fitted[axis].range = ranges[axis]?.slice();
      else ranges[axis] = fitted[axis].range?.slice();
    }
    const fresh = !plot.on;
    await Plotly.react(plot, data, fitted, PLOT_CONFIG);
    handles.show(points);
    if (!fresh) return;
    plot.on?.("plotly_relayout", () => (zoomed = true));
    plot.on?.("plotly_doubleclick", () => setTimeout(() => (unzoom(), draw(Plotly))));
  }

  function unzoom() {
    stale ||= zoomed;
    zoomed = false;
  }

  const observer = new ResizeObserver(async ([entry]) => {
    if (Math.floor(entry.contentRect.width) === width) return;
    width = Math.floor(entry.contentRect.width);
    stale = true;
    draw(await library.promise);
  });
  observer.observe(holder);
  holder.addEventListener("pointerenter", () => isSketched() && draw(library.Plotly));

  function close() {
    observer.disconnect();
    library.Plotly?.purge(plot);
  }

  // A click on a map changes a setting, and must not undo the zoom that it was aimed in.
  function settingsChanged() {
    if (!aimed) unzoom();
    aimed = false;
  }

  return { node, take, caption, sketch, draw, isSketched, close, settingsChanged, handles };
}
