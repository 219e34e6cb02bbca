// Build an element. Children that are strings become text nodes, so users' text stays text.
function el(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(key, value === true ? "" : value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

function button(label, action, attributes = {}) {
  const onclick = (event) => event.currentTarget.getAttribute("aria-disabled") !== "true" && action();
  return el("button.wb-button", { type: "button", onclick, ...attributes }, label);
}

// Not `disabled`, which would take the keyboard's focus from Play when a run ends.
function setEnabled(node, enabled) {
  if (node.getAttribute("aria-disabled") !== String(!enabled)) node.setAttribute("aria-disabled", !enabled);
}

function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

// Returns a function that calls `render` only when its argument differs from the last.
function onChange(render) {
  let last;
  return (value) => {
    const key = JSON.stringify(value);
    if (key !== last) render(value);
    last = key;
  };
}

// A name such as N_x or k_lim, with its subscript lowered.
function withSubscript(symbol) {
  const [base, subscript] = symbol.split("_");
  return el("var", {}, base, subscript && el("sub", {}, subscript));
}

function uniqueId() {
  return "wb" + Math.random().toString(36).slice(2);
}

// A key pressed in a lab stays there: to the notebook, "d d" means "delete this cell". One such as
// Ctrl+S is repeated on the page's body, where only JupyterLab's general shortcuts apply.
function confineKey(event) {
  event.stopPropagation();
  if (inVoila() || !(event.ctrlKey || event.metaKey)) return;
  if (!document.body.dispatchEvent(new KeyboardEvent(event.type, event))) event.preventDefault();
}

// The outermost element: closed to MathJax, and to the notebook's shortcuts.
function rootElement(isApp) {
  const root = el("div.wb.mathjax_ignore.tex2jax_ignore", { onkeydown: confineKey });
  if (isApp && inVoila()) {
    root.classList.add("wb-app");
    document.body.classList.add("wb-page");
  }
  return root;
}
