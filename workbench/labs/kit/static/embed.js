// Fills each div.wb-embed of a page, when it nears the view, with a recording or a figure.
//
// data-packed holds its data, or data-src names a script that does. It may have data-play,
// data-panels="a,b" and data-hide="settings,title". With data-alone, the page's query gives those.

function fromBase64(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

function unpack(packed) {
  return new Response(new Blob([fromBase64(packed)]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function loadPacked(src) {
  return new Promise((resolve, reject) => {
    const onload = ({ target }) => (target.remove(), resolve(target.dataset.packed));
    document.head.append(el("script", { src, onload, onerror: () => reject(new Error(`${src} did not load.`)) }));
  });
}

// As the browser prefers, unless the query has a theme.
function followTheme() {
  const query = new URLSearchParams(location.search);
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const { documentElement: html, body } = document;
  const follow = () => {
    const dark = query.has("theme") ? query.get("theme") === "dark" : prefersDark.matches;
    body.dataset.jpThemeLight = !dark;
    html.style.colorScheme = dark ? "dark" : "light";
  };
  follow();
  prefersDark.addEventListener("change", follow);
}

// In a slide's frame that is smaller than this, a recording is shrunk as a picture would be.
const SLIDE_PX = { width: 800, height: 500 };

// In a notebook, the frame takes the recording's height. Elsewhere it is the other way round.
function takeWindow() {
  const { body } = document;
  body.classList.add("wb-alone");
  if (location.href === "about:srcdoc") {
    const frame = window.frameElement;
    if (frame) new ResizeObserver(() => (frame.style.height = `${body.offsetHeight + 1}px`)).observe(body);
    return {};
  }
  if (window.top === window) return { room: () => innerHeight, offersSlide: true };
  // A frame that is taller than wide is on a phone, where the figures come one below another.
  const scale = () => (innerHeight > innerWidth ? 1 : Math.min(1, innerWidth / SLIDE_PX.width, innerHeight / SLIDE_PX.height));
  const shrink = () => {
    body.style.cssText = scale() < 1 ? `position:absolute;box-sizing:border-box;width:${100 / scale()}%;transform:scale(${scale()});transform-origin:0 0` : "";
  };
  shrink();
  window.addEventListener("resize", shrink);
  return { room: () => Math.floor(innerHeight / scale()) };
}

async function showFigure(host, { data, layout, config }) {
  const plot = el("div");
  host.append(plot);
  const Plotly = await library.promise;
  await Plotly.newPlot(plot, data, layout, { ...config, responsive: true, displaylogo: false, showSendToCloud: false });
  tendFigure(plot);
  return () => Plotly.purge(plot);
}

async function fillEmbed(host) {
  const alone = "alone" in host.dataset;
  const asked = alone ? Object.fromEntries(new URLSearchParams(location.search)) : host.dataset;
  const place = alone && takeWindow();
  const data = await unpack(host.dataset.packed ?? (await loadPacked(host.dataset.src)));
  host.replaceChildren();
  if (data.figure) return showFigure(host, data.figure);
  const options = { panels: asked.panels?.split(",") ?? [], hide: asked.hide ?? "", play: "play" in asked };
  return showRecording(host, data, { ...options, ...place });
}

// oxlint-disable-next-line no-unused-vars -- embedding.py calls it.
function watchEmbeds(styles, plotly) {
  document.head.append(el("style", {}, styles));
  if (document.body.classList.contains("wb-themed")) followTheme();
  library.askedAt = Infinity; // There is no kernel to ask.
  let unpacking;
  // For each element that has been found, a promise of the function that closes it.
  const found = new Map();
  function fill(host) {
    nearing.unobserve(host);
    if (found.get(host)) return;
    unpacking ??= receivePlotly(fromBase64(plotly));
    found.set(host, fillEmbed(host).catch((error) => {
      host.replaceChildren(el("p", { role: "alert" }, `This could not be shown. ${error.message}`));
    }));
  }
  const nearing = new IntersectionObserver((entries) => {
    for (const { target, isIntersecting } of entries) if (isIntersecting) fill(target);
  }, { rootMargin: "1200px" });
  const embeds = document.getElementsByClassName("wb-embed");
  function look() {
    for (const host of embeds) {
      if (found.has(host)) continue;
      found.set(host, null);
      if ("alone" in host.dataset) fill(host);
      else nearing.observe(host);
    }
    for (const [host, closing] of found) {
      if (host.isConnected) continue;
      found.delete(host);
      closing?.then((close) => close?.());
    }
  }
  new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
  look();
}
