// Files in and out. Uploads go in chunks, well below the websocket's limit on one message.

const CHUNK_BYTES = 4_000_000;

async function upload(file, limit, send, pasted = false) {
  const { name, size } = file;
  // Past the limit only the size is sent, and the kernel words the refusal.
  if (size > limit) return send({ type: "chunk", name, size, offset: 0, pasted });
  for (let offset = 0; offset === 0 || offset < size; offset += CHUNK_BYTES) {
    const chunk = await file.slice(offset, offset + CHUNK_BYTES).arrayBuffer();
    send({ type: "chunk", name, size, offset, pasted }, [chunk]);
  }
}

function download(name, bytes) {
  const href = URL.createObjectURL(new Blob([bytes]));
  // VS Code hears the click only of an anchor that is in the document.
  const anchor = document.body.appendChild(el("a", { href, download: name, hidden: true }));
  anchor.click();
  anchor.remove();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function buildUploader({ uploadLimit: limit, controls }, send) {
  const takesData = !controls.some((control) => control.key === "matrices" && control.default);
  const picker = el("input", { type: "file", hidden: true });
  picker.addEventListener("change", async () => {
    if (picker.files.length) await upload(picker.files[0], limit, send);
    picker.value = "";
  });
  const text = el("textarea", { rows: 5, "aria-label": "Pasted data", spellcheck: "false" });
  const use = button("Use this text", () => upload(new File([text.value], "pasted.txt"), limit, send, true));
  const paste = el("div", { hidden: true }, text, use);
  const togglePaste = () => {
    paste.hidden = !paste.hidden;
    text.focus();
  };
  const modelName = el("span");
  const saved = el("div.wb-row.wb-label", {}, modelName, button("Remove", () => send({ type: "forget" })));
  const node = el("div.wb-control", {},
    el("div.wb-row.wb-even", {}, button("Upload…", () => picker.click()), takesData && button("Paste…", togglePaste)),
    picker, paste, saved,
    el("p.wb-hint", {}, takesData ? `Your data or a saved model, up to ${limit / 1e6} MB.` : "A saved model, to see and edit."));
  const update = ({ modelFile }) => {
    saved.hidden = !modelFile;
    setText(modelName, modelFile);
  };
  return { node, update };
}
