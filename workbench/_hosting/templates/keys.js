// A lesson scrolls inside an element, which hears PageDown and the arrows only if it has the focus.
window.addEventListener("keydown", ({ key, target }) => {
  if (target !== document.body || key === "Tab") return;
  const cells = document.getElementById("rendered_cells");
  cells.tabIndex = -1;
  cells.focus({ preventScroll: true });
});
