// A lesson scrolls inside an element, which hears PageDown and the arrows only if it has the focus.
{
  const cells = document.getElementById("rendered_cells");
  cells.tabIndex = -1;
  const shown = new ResizeObserver(() => {
    if (!cells.offsetHeight) return;
    shown.disconnect();
    if (document.activeElement === document.body) cells.focus({ preventScroll: true });
  });
  shown.observe(cells);
}
