// Back and reload return to the reader's place. A browser does that only for a page that scrolls as a whole.
{
  const lesson = document.getElementById("rendered_cells");
  const cells = [...lesson.querySelectorAll("[cell-index]")];
  const key = `workbench-place:${location.pathname}`;
  const returning = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  if (!returning) sessionStorage.removeItem(key);
  let place = JSON.parse(sessionStorage.getItem(key));

  // Figures and labs appear one by one, so the place is a cell, and is held until the reader moves.
  new ResizeObserver(() => {
    if (place && cells[place.cell]) lesson.scrollTop += cells[place.cell].getBoundingClientRect().top - place.top;
  }).observe(lesson.firstElementChild);
  for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, () => (place = null), { capture: true, passive: true });

  lesson.addEventListener("scroll", () => {
    const cell = cells.findIndex((each) => each.getBoundingClientRect().bottom > 0);
    if (!place && cell >= 0) sessionStorage.setItem(key, JSON.stringify({ cell, top: cells[cell].getBoundingClientRect().top }));
  });
}
