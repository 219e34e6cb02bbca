// Handles: points of a figure that the pointer or the arrow keys move. A figure lists them in
// `layout.handles`. One move is on its way at a time, so the figures follow without falling behind.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEY_STEP = { plain: 0.01, shift: 0.1 };

function buildHandles(plot, send) {
  const node = el("div.wb-handles");
  let points = [];
  // The move under way: its `handle`, its `target`, and how much of it the kernel has heard.
  let move = null;
  const axes = () => [plot._fullLayout.xaxis, plot._fullLayout.yaxis];

  // The pointer in the figure's units. The figure may have moved on the page since the last event.
  function pointed({ clientX, clientY }) {
    const { left, top } = plot.getBoundingClientRect();
    return axes().map((axis, i) => axis.p2l([clientX - left, clientY - top][i] - axis._offset));
  }

  function place(handle, point) {
    const [left, top] = axes().map((axis, i) => axis._offset + axis.l2p(point[i]));
    node.children[handle].style.translate = `${left}px ${top}px`;
  }

  function flush() {
    if (move.waiting || !move.unsent) return;
    const [x, y] = move.target;
    send({ type: "drag", handle: move.handle, x, y, first: !move.begun });
    Object.assign(move, { begun: true, waiting: true, unsent: false });
  }

  function aim(target) {
    Object.assign(move, { target, unsent: true });
    place(move.handle, target);
    flush();
  }

  function build(handle) {
    const held = () => move?.held && move.handle === handle;
    const onpointerdown = (event) => {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      move = { handle, held: true, grip: pointed(event).map((value, i) => value - points[handle].at[i]) };
    };
    const onpointermove = (event) => held() && aim(pointed(event).map((value, i) => value - move.grip[i]));
    const onlostpointercapture = () => {
      if (!held()) return;
      move.held = false;
      if (move.begun) aim(move.target);
      else move = null;
    };
    const onkeydown = (event) => {
      if (!(event.key in ARROWS) || event.altKey || move?.held) return;
      event.preventDefault();
      if (move?.handle !== handle) move = { handle, target: points[handle].at };
      const step = event.shiftKey ? KEY_STEP.shift : KEY_STEP.plain;
      aim(move.target.map((value, i) => value + step * ARROWS[event.key][i]));
    };
    return el("button", { type: "button", onpointerdown, onpointermove, onlostpointercapture, onkeydown });
  }

  // After a figure that has these handles is drawn.
  function show(next = []) {
    points = next;
    if (move?.handle >= points.length) move = null;
    while (node.children.length > points.length) node.lastChild.remove();
    while (node.children.length < points.length) node.append(build(node.children.length));
    points.forEach(({ at, label }, handle) => {
      node.children[handle].setAttribute("aria-label", label);
      if (handle !== move?.handle) place(handle, at);
    });
  }

  // The page has drawn the answer to everything that was sent.
  function answered() {
    if (!move) return;
    move.waiting = false;
    flush();
    if (move.waiting || move.held) return;
    // The points may now come in another order. The focus stays with the one that was moved.
    const { handle, target } = move;
    const distances = points.map(({ at }) => Math.hypot(at[0] - target[0], at[1] - target[1]));
    const nearest = distances.indexOf(Math.min(...distances));
    const reordered = distances[handle] > distances[nearest] && distances[nearest] < KEY_STEP.plain / 2;
    if (reordered && node.contains(document.activeElement)) node.children[nearest].focus();
    move = null;
    show(points);
  }

  return { node, show, answered, isHeld: () => Boolean(move?.held) };
}
