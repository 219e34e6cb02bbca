// Notices that a lab's kernel is gone, says so, and brings the lab back with its settings.

// A message to the kernel would count as activity, and it would never be culled. So the server is
// asked about it instead: soon when an answer is awaited, and otherwise now and then.
const PROBE_MS = { waiting: 1000, idle: 10_000 };

// Every lab on the page keeps its settings when one of them sends this.
const RELOADING = "workbench-reloading";

// By what the kernel's status, or else `probeKernel`, has shown.
const CAUSES = {
  died: "this page's kernel stopped, perhaps for lack of memory",
  ended: "the server has closed this page's kernel, as it does after a long idle time or a restart",
  refused: "you logged out, or the server's token has changed",
  silent: "the server was stopped, or cannot be reached",
  alive: "the network dropped it",
};

// "alive"; "ended" if the server no longer has the kernel; "refused" if it wants another token;
// "silent" if it does not answer.
async function probeKernel({ id, serverSettings: { baseUrl, token } }) {
  const url = `${baseUrl.replace(/\/?$/, "/")}api/kernels/${id}?no_track_activity=1`;
  const headers = token ? { Authorization: `token ${token}` } : { "X-XSRFToken": document.cookie.match(/\b_xsrf=([^;]*)/)?.[1] ?? "" };
  try {
    const reply = await fetch(url, { cache: "no-store", headers });
    if (reply.status === 404) return (await reply.text()).includes(id) ? "ended" : "silent";
    if (reply.status === 403) return "refused";
    return reply.ok && (await reply.json()).id === id ? "alive" : "silent";
  } catch {
    return "silent";
  }
}

// Calls `report` with the cause when the kernel is lost, and with false when it is connected again.
function watchKernel(model, isWaiting, report) {
  const kernel = model.widget_manager?.kernel;
  if (!kernel?.serverSettings) return () => {}; // Another front end, such as VS Code's.
  let [lost, ended, dropped, probing, probedAt] = [false, false, false, false, performance.now()];
  // The first cause stands: a kernel that has died is then also found to have ended.
  const tell = (cause) => Boolean(cause) !== Boolean(lost) && report((lost = cause));
  const end = (cause) => {
    ended = true;
    tell(cause);
  };
  const onStatus = (_, status) => {
    // JupyterLab's client also calls a kernel dead that it cannot reach. The probe then finds out why.
    const reported = status === "dead" && kernel.connectionStatus === "connected";
    if (reported || status.endsWith("restarting")) end("died");
  };
  kernel.statusChanged.connect(onStatus);
  const timer = setInterval(async () => {
    const connected = kernel.connectionStatus === "connected";
    if (connected && dropped && !lost) report(false); // Frames may have gone missing.
    dropped = !connected;
    const due = lost || !connected || isWaiting() ? PROBE_MS.waiting : PROBE_MS.idle;
    if (ended || probing || document.hidden || performance.now() - probedAt < due) return;
    probing = true;
    const found = await probeKernel(kernel);
    [probing, probedAt] = [false, performance.now()];
    if (ended || found === "ended") return end("ended");
    // A socket that is being opened again, to a kernel that lives, is not worth a message.
    const mending = kernel.connectionStatus === "connecting" && found === "alive" && !lost;
    tell(kernel.connectionStatus !== "connected" && !mending && found);
  }, 250);
  return () => {
    clearInterval(timer);
    kernel.statusChanged.disconnect(onStatus);
  };
}

// anywidget gives a script two seconds to load. After that it still shows the widget, but drops
// every message to it. Then they are taken from the comm directly.
async function hearDespiteLateStart(model, id) {
  if (!model.widget_manager?.has_model?.(id)) return;
  const widget = await model.widget_manager.get_model(id);
  try {
    await widget._handle_comm_msg?.({ content: { data: {} } });
  } catch {
    widget.comm.on_msg(({ content: { data }, buffers }) =>
      data.method === "custom" && widget.trigger("msg:custom", data.content, buffers));
  }
}

// Settings that outlast a reload, for each lab of the page.
function keptSettings(blueprint) {
  const key = `workbench:${location.pathname}:${blueprint.title}:${blueprint.place}`;
  return {
    keep: (settings) => sessionStorage.setItem(key, JSON.stringify(settings)),
    take() {
      const kept = inVoila() && sessionStorage.getItem(key);
      if (kept) sessionStorage.removeItem(key);
      return kept ? JSON.parse(kept) : null;
    },
  };
}

function buildLostNotice(blueprint, model) {
  const text = el("span");
  let frame = null;
  const reload = button("Reload", async () => {
    if ((await probeKernel(model.widget_manager.kernel)) !== "silent") {
      window.dispatchEvent(new Event(RELOADING));
      return location.reload();
    }
    if (blueprint.binder) return location.assign(shareUrl(blueprint, frame?.query ?? ""));
    setText(text, "The connection has ended, and the server does not answer. Start it again, or ask whoever shared the link. Then press Reload.");
  }, { hidden: !inVoila() });
  const node = el("div.wb-lost.wb-row", { role: "alert", hidden: true }, text, reload);
  const show = (cause, lastFrame) => {
    frame = lastFrame;
    node.hidden = !cause;
    const files = [frame?.file, frame?.modelFile].filter(Boolean).join(" and ");
    // On a page of its own the lab may be out of sight. Of several labs' notices, one floats.
    node.popover = null;
    if (cause && inVoila() && node.isConnected && !document.querySelector(".wb-lost[popover]")) {
      node.popover = "manual";
      node.showPopover?.();
    }
    setText(text, inVoila()
      ? `The connection has ended: ${CAUSES[cause]}. Reload starts again with the same settings.`
        + (files ? ` Then upload ${files} again.` : "")
      : "The connection to this lab's kernel has ended. Run its cell again.");
  };
  return { node, show };
}
