// A plain plotly figure, outside any lab, gets a text, one Tab stop, and a page that still scrolls.

// Call it once plotly has begun to draw. `layout.meta.about` comes from workbench.plots.
function tendFigure(plot) {
  const tools = () => [...plot.querySelectorAll(".modebar-btn")];
  const stopAt = (chosen) => tools().forEach((tool) => (tool.tabIndex = tool === chosen ? 0 : -1));
  function afterDrawing() {
    // When the window changes, plotly drops the layout's height, and takes that of this element.
    plot.style.height = `${plot._fullLayout.height}px`;
    const { layout, data } = plot;
    const [picture, ...overlays] = plot.querySelectorAll(".main-svg");
    const text = describeFigure(layout, data, plainText(layout.title?.text), layout.meta?.about);
    picture.setAttribute("role", "img");
    picture.setAttribute("aria-label", text || "A figure.");
    for (const overlay of overlays) overlay.setAttribute("aria-hidden", true);
    plot.classList.toggle("wb-figure", Boolean(layout.meta?.about));
    plot.querySelector(".modebar")?.setAttribute("role", "toolbar");
    stopAt(tools().find((tool) => tool === document.activeElement) ?? tools()[0]);
  }
  plot.addEventListener("keydown", (event) => {
    const by = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[event.key];
    const all = tools();
    if (!by || !all.includes(event.target)) return;
    event.preventDefault();
    const next = all.at((all.indexOf(event.target) + by) % all.length);
    stopAt(next);
    next.focus();
  });
  letTouchScroll(plot);
  plot.on("plotly_afterplot", afterDrawing);
  afterDrawing();
}
