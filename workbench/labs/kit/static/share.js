// The row of ways to take a run away: Copy link, Show code and Download, each with its drawer.

function copyText(text) {
  // Without https the clipboard is closed to scripts. The text is on show either way.
  return navigator.clipboard?.writeText(text).then(() => true, () => false);
}

function buildSharing(blueprint, send) {
  let frame;
  const link = el("input.wb-link", { type: "text", readonly: true, "aria-label": "Link to this run" });
  const [copied, linkNote] = [el("span"), el("span")];
  const hideBoxes = blueprint.controls.map(({ key, name }) =>
    checkBox(name, { value: key, checked: blueprint.hidden.includes(key), onchange: copyLink }));
  const code = el("pre.wb-code", { tabindex: 0 });
  const file = (label, what, table) => button(label, () => send({ type: "download", what, table }));
  const tables = el("span.wb-files");
  const showTables = onChange((titles) => tables.replaceChildren(...(titles.length
    ? titles.map((title) => file(`${title} (.csv)`, "csv", title))
    : [file("Plotted numbers (.csv)", "csv")])));

  const drawers = {
    link: el("div", {}, link, el("p.wb-hint", {}, copied, linkNote),
      el("details", {}, el("summary", {}, "Hide controls from whoever opens it"),
        el("div.wb-checks.wb-columns", {}, ...hideBoxes))),
    code: el("div", {}, code, button("Copy code", () => copyText(code.textContent))),
    files: el("div.wb-row.wb-wrap", {}, blueprint.hasModel && file("Model (.npz)", "npz"),
      tables, file("Figures (.html)", "html"),
      file("Recording (.html, holds the data that the figures show)", "recording"),
      el("p.wb-hint", {}, "For one figure as SVG or PNG, press the arrow in its corner.")),
  };
  const body = el("div.wb-drawer-body");
  const drawer = el("div.wb-drawer", { hidden: true }, body, button("Close", () => open("")));

  // The kernel is told, so that its frames carry what the open drawer shows.
  function open(name) {
    body.replaceChildren(drawers[name] ?? "");
    drawer.hidden = !name;
    send({ type: "drawer", name });
  }

  function query(hidden) {
    return frame.query + (hidden.length ? `&hide=${hidden.join(",")}` : "");
  }

  function showLink() {
    const hidden = hideBoxes.map((label) => label.firstChild).filter((box) => box.checked);
    link.value = shareUrl(blueprint, query(hidden.map((box) => box.value)));
  }

  async function copyLink() {
    showLink();
    copied.textContent = (await copyText(link.value)) ? "Copied. " : "Copy it from here. ";
  }

  function describeLink() {
    const notes = [frame.leftOut.length
      ? `It holds the settings, but it cannot carry ${frame.leftOut.join(" or ")}. Send that as well.`
      : "It holds every setting, so it gives the same numbers."];
    if (!servesApp(blueprint) && !blueprint.binder) notes.push(`It opens in the app: ${START_APP}.`);
    setText(linkNote, notes.join(" "));
  }

  const buttons = [
    button("Copy link", () => {
      open("link");
      copyLink();
      link.select();
    }),
    button("Show code", () => open("code")),
    button("Download", () => open("files")),
  ];

  const follow = onChange(() => {
    showLink();
    copied.textContent = "";
    if (blueprint.app && inVoila()) history.replaceState(null, "", withTheme(`?${query(blueprint.hidden)}`));
  });

  return {
    buttons,
    drawer,
    update(next) {
      frame = next;
      follow(frame.query);
      describeLink();
      if (frame.tables) showTables(frame.tables);
      setText(code, frame.current ? (frame.code ?? "") : "# There is no run to repeat. See the message below.");
    },
  };
}
