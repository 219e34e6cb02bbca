// Stands in for a lab's kernel: answers the page's messages with the frames of a recording.

// A recording plays in about this time, at a pace between these two.
const PLAY_MS = { whole: 15_000, fastest: 50, slowest: 600 };
const LOOP_REST_MS = 2500;

// `takes` are lists of stills: the run, and then each tab that it did not open. A still gives its
// parts by their numbers in `texts`. `adapt` has the last word on each frame.
function buildDeck({ blueprint, texts, takes }, adapt, loops) {
  const listeners = new Set();
  const read = (still, name) => JSON.parse(texts[still.state[name]]);
  const places = takes.map(() => 0);
  const handled = {};
  let take = 0;
  let playing = false;
  let timer;
  let sent = {};
  let number = 0;
  // A frame is on its way, and another is owed when it has been taken.
  let [waiting, owed] = [false, false];
  const last = () => takes[take].length - 1;

  function emit() {
    owed = waiting;
    if (waiting) return;
    clearTimeout(timer);
    const still = takes[take][places[take]];
    const state = Object.fromEntries(Object.keys(still.state).map((name) => [name, read(still, name)]));
    const frame = adapt({ ...state, panels: { ...still.panels } });
    const changed = Object.entries(frame.panels).filter(([key, parts]) => String(parts) !== String(sent[key]));
    sent = frame.panels;
    const text = (parts) => (Array.isArray(parts) ? parts.map(text) : (texts[parts] ?? null));
    waiting = true;
    for (const listener of listeners) {
      listener({
        ...frame,
        panels: Object.fromEntries(changed.map(([key, parts]) => [key, text(parts)])),
        type: "frame", number: ++number, handled: { ...handled }, busy: playing, current: true, alert: "", preview: "",
        take, place: places[take], length: takes[take].length,
      });
    }
  }

  function go(place) {
    places[take] = Math.max(0, Math.min(place, last()));
  }

  function playOn() {
    const atEnd = places[take] === last();
    const pace = Math.min(PLAY_MS.slowest, Math.max(PLAY_MS.fastest, PLAY_MS.whole / takes[take].length));
    timer = setTimeout(() => {
      go(atEnd ? 0 : places[take] + 1);
      playing = loops || places[take] < last();
      emit();
    }, atEnd ? LOOP_REST_MS : Math.max(pace, 1000 * takes[take][places[take]].hold));
  }

  // The still of that tab which is nearest to where its take was left.
  function openTab(tab) {
    const found = takes.findIndex((stills) => stills.some((still) => read(still, "tab") === tab));
    if (found < 0) return;
    take = found;
    const distances = takes[take].map((still, i) => (read(still, "tab") === tab ? Math.abs(i - places[take]) : Infinity));
    go(distances.indexOf(Math.min(...distances)));
  }

  function send(message) {
    clearTimeout(timer);
    if (message.type === "taken") {
      waiting = false;
      if (owed) emit();
      else if (playing) playOn();
      return;
    }
    if (message.view) handled[message.view] = message.number;
    take = message.take ?? take;
    if (message.type === "play" && places[take] === last()) go(0);
    else if (message.type === "seek") go(message.place);
    else if (message.type === "move") go(places[take] + message.by);
    else if (message.type === "set") openTab(Object.values(message.changes)[0]);
    if (message.type !== "redraw") playing = message.type === "play" && last() > 0;
    // As from a kernel, the answer comes after the page has finished what it is doing.
    setTimeout(emit);
  }

  return {
    get: () => blueprint,
    on: (_, listener) => listeners.add(listener),
    off: (_, listener) => (listeners.delete(listener), clearTimeout(timer)),
    send,
    openTab,
  };
}
