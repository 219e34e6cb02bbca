"""A lab's page without a browser: the messages that a browser would send, and the frames."""

from tests.servers import wait_for


class Visitor:
    def __init__(self, widget):
        self.widget, self.frames, self.files, self.sent = widget, [], {}, 0
        widget.send = self._hear
        self.send("hello")

    def _hear(self, message, buffers=None):
        if message["type"] == "frame":
            self.frames.append(message | {"handled": dict(message["handled"])})
            self.widget._handle_custom_msg({"type": "taken", "number": message["number"]}, [])
        elif message["type"] == "file":
            self.files[message["name"]] = buffers[0]

    def post(self, kind, *buffers, **fields):
        self.sent += 1
        message = {"type": kind, "view": "test", "number": self.sent, **fields}
        self.widget._handle_custom_msg(message, list(buffers))

    def send(self, kind, *buffers, **fields):
        """Post a message, and return the frame that shows its work done."""
        self.post(kind, *buffers, **fields)
        return self.rest()

    def rest(self):
        def done():
            frame = self.frames and self.frames[-1]
            return frame and frame["handled"]["test"] == self.sent and not frame["busy"] and frame

        return wait_for(done)

    def set(self, **changes):
        return self.send("set", changes=changes)

    def upload(self, name, content, pasted=False):
        return self.send("chunk", content, name=name, size=len(content), offset=0, pasted=pasted)
