// A lesson scrolls inside an element, which hears PageDown and the arrows only if it has the focus.
window.addEventListener("keydown", ({ key, target }) => {
  if (target !== document.body || key === "Tab") return;
  const cells = document.getElementById("rendered_cells");
  cells.tabIndex = -1;
  cells.focus({ preventScroll: true });
});

// A formula, listing or table that is too wide scrolls. In Safari, the keys reach it only as a Tab stop.
{
  const wide = 'mjx-container[display="true"], pre, .jp-OutputArea-output:not(.jp-RenderedPlotly), .jp-RenderedMarkdown';
  const cells = new ResizeObserver((entries) => {
    for (const node of entries.flatMap(({ target }) => [...target.querySelectorAll(wide)])) {
      if (node.scrollWidth > node.clientWidth) node.tabIndex = 0;
    }
  });
  for (const cell of document.querySelectorAll(".jp-Cell, .lesson-code")) cells.observe(cell);
}
