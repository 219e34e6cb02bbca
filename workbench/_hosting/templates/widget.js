// Shows one anywidget: asks the kernel for its state, runs its script, and passes its messages.

// The socket opens while the notebook still runs.
const commListeners = new Set();
const appKernel = connectKernel((...message) => commListeners.forEach((each) => each(...message)));

// The page calls this when the notebook has run.
window.showWidget = async (id) => {
  if (!id) return window.sayNotOpened();
  const handlers = new Set();
  const givingUp = setTimeout(window.sayNotOpened, 60_000);
  const state = await new Promise((resolve) => {
    commListeners.add(({ comm_id, data }, buffers) => {
      if (comm_id !== id) return;
      if (data.method === "update") resolve(data.state);
      else if (data.method === "custom") handlers.forEach((each) => each(data.content, buffers));
    });
    appKernel.sendComm({ comm_id: id, data: { method: "request_state" } });
  });
  clearTimeout(givingUp);
  document.head.append(Object.assign(document.createElement("style"), { textContent: state._css }));
  const script = await import(URL.createObjectURL(new Blob([state._esm], { type: "text/javascript" })));
  const model = {
    get: (name) => state[name],
    on: (_, handler) => handlers.add(handler),
    off: (_, handler) => handlers.delete(handler),
    send: (content, _, buffers) => appKernel.sendComm({ comm_id: id, data: { method: "custom", content } }, buffers),
    widget_manager: { kernel: appKernel },
  };
  const host = document.getElementById("app");
  host.replaceChildren();
  script.default.render({ model, el: host });
};
