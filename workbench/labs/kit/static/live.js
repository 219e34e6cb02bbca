// A lab that has a kernel: its player, and anywidget's way in.

function buildPlayer(blueprint, send) {
  let busy = false;
  let pinned = false;
  const showBusy = (value) => {
    busy = value;
    setText(play, busy ? "Pause" : "Play");
  };
  const play = button("Play", () => {
    send({ type: busy ? "pause" : "play" });
    showBusy(!busy);
  });
  play.classList.add("wb-primary");
  const step = button("Step", () => send({ type: "step" }));
  const actions = blueprint.actions.map(([action, label]) => button(label, () => send({ type: "act", action })));
  const pin = button("Pin run", () => send({ type: pinned ? "unpin" : "pin" }),
    { title: "Keep this run's curves on show, to compare with the next" });
  const reset = button("Reset", () => send({ type: "reset" }));
  const update = (frame) => {
    showBusy(frame.busy);
    pinned = frame.pinned;
    setText(pin, pinned ? "Unpin" : "Pin run");
    for (const each of [play, step]) setEnabled(each, frame.current && (frame.busy || !frame.finished));
    for (const each of [pin, ...actions]) setEnabled(each, frame.current);
  };
  return { buttons: [play, step, ...actions, reset, pin], update, showBusy };
}

export default { render: (context) => render(context, { buildPlayer, buildSharing }) };
