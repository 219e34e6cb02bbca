// The app's connection to its kernel. It offers the labs what JupyterLab's would, under the same names.

const jupyterConfig = JSON.parse(document.getElementById("jupyter-config-data").textContent);

// Voila understands only this protocol. A message is a count of offsets, the offsets, and between
// them the parts: channel, header, parent header, metadata, content, and any buffers.
const PROTOCOL = "v1.kernel.websocket.jupyter.org";

function packMessage(header, content, buffers) {
  const texts = ["shell", JSON.stringify(header), "{}", "{}", JSON.stringify(content)];
  const parts = [...texts.map((text) => new TextEncoder().encode(text)), ...buffers.map((each) => new Uint8Array(each))];
  const offsets = [8 * (parts.length + 2)];
  for (const part of parts) offsets.push(offsets.at(-1) + part.length);
  const packed = new Uint8Array(offsets.at(-1));
  [offsets.length, ...offsets].forEach((value, i) => new DataView(packed.buffer).setBigUint64(8 * i, BigInt(value), true));
  parts.forEach((part, i) => packed.set(part, offsets[i]));
  return packed;
}

function unpackMessage(data) {
  const number = (i) => Number(new DataView(data).getBigUint64(8 * i, true));
  const parts = Array.from({ length: number(0) - 1 }, (_, i) => new DataView(data, number(i + 1), number(i + 2) - number(i + 1)));
  const [header, content] = [1, 4].map((i) => JSON.parse(new TextDecoder().decode(parts[i])));
  return { header, content, buffers: parts.slice(5) };
}

// `onComm` hears each comm message's content and buffers.
function connectKernel(onComm) {
  const { baseUrl, wsUrl, token, appendToken, kernelId: id } = jupyterConfig;
  const session = Math.random().toString(36).slice(2);
  const url = new URL(`api/kernels/${id}/channels?session_id=${session}`,
    new URL((wsUrl || baseUrl).replace(/\/?$/, "/"), location.origin.replace(/^http/, "ws")));
  if (token && (appendToken || url.host !== location.host)) url.searchParams.set("token", token);
  const listeners = new Set();
  const unsent = [];
  let [socket, sent, failures] = [null, 0, 0];

  const kernel = {
    id,
    serverSettings: { baseUrl, token },
    connectionStatus: "connecting",
    statusChanged: { connect: (each) => listeners.add(each), disconnect: (each) => listeners.delete(each) },
    sendComm(content, buffers = []) {
      const date = new Date().toISOString();
      const header = { msg_id: `${session}-${++sent}`, msg_type: "comm_msg", session, username: "", version: "5.3", date };
      const packed = packMessage(header, content, buffers);
      if (socket.readyState === WebSocket.OPEN) socket.send(packed);
      else unsent.push(packed);
    },
  };

  (function open() {
    socket = Object.assign(new WebSocket(url, PROTOCOL), { binaryType: "arraybuffer" });
    socket.onopen = () => {
      [kernel.connectionStatus, failures] = ["connected", 0];
      for (const packed of unsent.splice(0)) socket.send(packed);
    };
    socket.onclose = () => {
      // Tries for about two minutes, as JupyterLab does.
      kernel.connectionStatus = failures < 7 ? "connecting" : "disconnected";
      if (failures < 7) setTimeout(open, 1000 * 2 ** failures++);
    };
    socket.onmessage = ({ data }) => {
      const { header, content, buffers } = unpackMessage(data);
      if (header.msg_type === "comm_msg") onComm(content, buffers);
      else if (header.msg_type === "status") listeners.forEach((each) => each(kernel, content.execution_state));
    };
  })();

  return kernel;
}
