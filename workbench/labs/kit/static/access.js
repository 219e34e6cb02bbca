// What every figure needs, in a lab or not, for those who read it by ear or move it by touch.

const MOST_NAMES_READ = 12;

// plotly's markup, in which users' text is escaped, as plain text.
function plainText(markup = "") {
  if (!/[<&]/.test(markup)) return markup;
  return new DOMParser().parseFromString(markup.replaceAll("<br>", " "), "text/html").body.textContent;
}

// The sentences `about` a figure, and then its axes and the names of its curves.
function describeFigure(layout, data, ...about) {
  const titles = (letter) => Object.keys(layout).filter((key) => key.startsWith(`${letter}axis`))
    .map((key) => plainText(layout[key].title?.text)).filter(Boolean);
  const named = data.filter((trace) => trace.name && trace.showlegend !== false);
  const names = [...new Set(named.map((trace) => plainText(String(trace.name))))];
  const more = names.length - MOST_NAMES_READ;
  if (more > 1) names.splice(MOST_NAMES_READ, more, `and ${more} more`);
  const lists = Object.entries({ "Horizontal axis": titles("x"), "Vertical axis": titles("y"), Shown: names })
    .map(([label, items]) => items.length && `${label}: ${items.join(", ")}`);
  return [...about, ...lists].filter(Boolean).map((text) => (/[.?]$/.test(text) ? text : `${text}.`)).join(" ");
}

// plotly takes every touch for the start of a zoom, so that the page cannot be scrolled. It is kept
// from hearing them. A tap still reaches it as a click, and a swipe across still turns a 3-D scene.
function letTouchScroll(plot) {
  let start;
  let turning;
  const hear = (type, passes) => plot.addEventListener(type, (event) => {
    if (!passes(event.changedTouches[0])) event.stopPropagation();
  }, { capture: true, passive: true });
  hear("touchstart", (touch) => {
    [start, turning] = [touch, plot.layout?.scene ? undefined : false];
    return turning !== false;
  });
  hear("touchmove", (touch) => (turning ??= Math.abs(touch.clientX - start.clientX) > Math.abs(touch.clientY - start.clientY)));
  hear("touchend", () => turning);
}
