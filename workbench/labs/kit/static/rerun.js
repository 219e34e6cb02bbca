// A saved notebook keeps no widgets, and JupyterLab says "model not found". Say what to do instead.
if (!document.body.dataset.voila) {
  window.workbenchRerun ??= setInterval(() => {
    // The mark stays on a notebook when its lab's cell is scrolled out of the document.
    for (const note of document.getElementsByClassName("wb-rerun")) note.closest(".jp-Notebook")?.toggleAttribute("data-has-lab", true);
    for (const output of document.querySelectorAll("[data-has-lab] .jp-OutputArea-output.jupyter-widgets")) {
      if (!output.childElementCount && output.textContent.startsWith("Error displaying widget")) {
        output.textContent = "This widget is not running. Run its cell again, after the cells above it.";
      }
    }
  }, 250);
}
