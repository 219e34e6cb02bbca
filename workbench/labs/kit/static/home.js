// The app's first page.

function render({ model, el: host }) {
  const home = model.get("home");
  const target = linkTarget(home);
  const link = (style, name, ...children) => el(style, { href: notebookUrl(home, name), target }, ...children);
  const card = ({ key, title, sentence, picture }) => {
    const art = el("div.wb-art", { "aria-hidden": "true" });
    art.innerHTML = picture;
    return link("a.wb-tile", `app.ipynb?lab=${key}`, art, el("div", {}, el("h3", {}, title), el("p", {}, sentence)));
  };
  const [symbols, series, both] = home.rows.map(({ title, labs }) =>
    el("section.wb-tile-row", {}, el("h2", {}, title), ...labs.map(card)));
  const list = (tag, items) =>
    el(`${tag}.wb-lessons`, {}, ...items.map(([name, title]) => el("li", {}, link("a", name, title))));
  const root = rootElement(true);
  root.append(el("div.wb-front", {},
    el("h1", {}, home.title), el("p.wb-lead", {}, home.lead), adviceOnLinks(home),
    el("p.wb-alert", { role: "alert" }, home.alert),
    el("div.wb-tiles", {}, symbols, series, both),
    el("div.wb-reading", {},
      el("div", {}, el("h2", {}, "Lessons"), list("ol", home.lessons)),
      el("div", {}, el("h2", {}, "The papers' experiments"), list("ul", home.papers)))));
  host.append(root);
}

export default { render };
