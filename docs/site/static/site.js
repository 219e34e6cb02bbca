// What the site adds to its theme: the recordings' colours, and the choice of a lab's preset.

function shareTheme() {
  const { body } = document;
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const follow = () => {
    const { theme } = body.dataset;
    body.dataset.jpThemeLight = theme === "auto" ? !prefersDark.matches : theme === "light";
  };
  follow();
  prefersDark.addEventListener("change", follow);
  new MutationObserver(follow).observe(body, { attributeFilter: ["data-theme"] });
}

// The URL's fragment names the preset. A link from a lesson has a lab's settings as its query.
function offerPresets(presets) {
  const asked = new URLSearchParams(location.search);
  const hasSettings = ({ dataset }) => {
    const recorded = new URLSearchParams(dataset.query);
    return [...asked.keys()].every((key) => `${recorded.getAll(key)}` === `${asked.getAll(key)}`);
  };
  function show() {
    const named = presets.find((preset) => preset.hash === location.hash);
    if (!named && presets.some((preset) => preset.hasAttribute("aria-current")) && location.hash) return;
    const found = named ?? (asked.has("lab") ? presets.find(hasSettings) : presets[0]);
    const chosen = found ?? presets[0];
    for (const preset of presets) preset.toggleAttribute("aria-current", false);
    chosen.setAttribute("aria-current", "true");

    const embed = Object.assign(document.createElement("div"), { className: "wb-embed" });
    Object.assign(embed.dataset, { src: chosen.dataset.src, hide: "title" });
    document.querySelector(".site-stage").replaceChildren(embed);

    const live = new URL(chosen.dataset.live);
    const path = live.searchParams.get("urlpath");
    if (!found && path) live.searchParams.set("urlpath", `${path.split("?")[0]}?${asked}`);
    else if (!found) live.search = asked;
    document.querySelector(".site-way").href = live;
    document.querySelector(".site-unrecorded").hidden = Boolean(found);
  }
  show();
  addEventListener("hashchange", show);
}

// What scrolls sideways must be within reach of the keyboard.
function reachWideBlocks() {
  const watch = new ResizeObserver((entries) => {
    for (const { target } of entries) if (target.scrollWidth > target.clientWidth) target.tabIndex = 0;
  });
  for (const block of document.querySelectorAll("article :is(pre, .table-wrapper, .math-wrapper, div.math, p:has(> .math), .text_html)")) watch.observe(block);
}

shareTheme();
reachWideBlocks();
const presets = [...document.querySelectorAll(".site-presets a")];
if (presets.length) offerPresets(presets);
