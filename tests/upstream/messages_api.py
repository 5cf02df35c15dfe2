"""A scripted stand-in for Anthropic's Messages API on loopback."""

import json
import threading
import uuid
from collections import deque
from http.server import ThreadingHTTPServer

from tests.upstream import model_server

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class MessagesApi:
    """Set an attribute to change what later requests get."""

    def __init__(self):
        self.requests = []
        self.before_a_call = []  # more blocks for each reply that calls a tool
        self.reply = "pong"
        self.usage = {
            "input_tokens": 1200,
            "output_tokens": 8,
            "cache_read_input_tokens": 0,
            "cache_creation_input_tokens": 0,
        }
        self.status, self.error_message = 200, ""
        self._tool_calls = deque()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def refuse(self, status, message="the mock was told to fail"):
        """Fail every later request, until `status` is set back to 200."""
        self.status, self.error_message = status, message

    def call_tool(self, name, arguments):
        """Answer the next request that offers tools with this call. Calls queue up."""
        self._tool_calls.append((name, arguments))

    @property
    def sent(self):
        """All that the model was given so far, as one text in which to look for a marker."""
        prompts = [[body.get("system"), body.get("messages")] for body in self.requests]
        return json.dumps(prompts, ensure_ascii=False)

    def next_block(self, request):
        if request.get("tools") and self._tool_calls:
            name, arguments = self._tool_calls.popleft()
            call_id = f"toolu_{uuid.uuid4().hex[:20]}"
            return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        return {"type": "text", "text": self.reply}

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()


class Handler(model_server.Handler):
    def do_GET(self):
        self.fail(404, "not found")

    def do_POST(self):
        mock = self.server.mock
        request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        if self.path.partition("?")[0] != "/v1/messages":
            self.fail(404, "not found")
            return
        mock.requests.append(request)
        if mock.status != 200:
            self.fail(mock.status, mock.error_message)
            return
        block = mock.next_block(request)
        message = {
            "id": f"msg_{uuid.uuid4().hex[:24]}",
            "type": "message",
            "role": "assistant",
            "model": request.get("model"),
            "content": [block] if block["type"] == "text" else [*mock.before_a_call, block],
            "stop_reason": "end_turn" if block["type"] == "text" else "tool_use",
            "usage": mock.usage,
        }
        if request.get("stream"):
            self.send(200, "text/event-stream", "".join(_events(message)))
        else:
            self.send_json(message)

    def fail(self, status, message):
        error = {"type": ERROR_TYPES.get(status, "api_error"), "message": message}
        self.send_json({"type": "error", "error": error}, status)


def _events(message):
    ending = {"delta": {"stop_reason": message["stop_reason"]}, "usage": message["usage"]}
    events = [("message_start", {"message": message | {"content": [], "stop_reason": None}})]
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            arguments = json.dumps(block["input"])
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": arguments}
        events += [
            ("content_block_start", {"index": index, "content_block": block | empty}),
            ("content_block_delta", {"index": index, "delta": delta}),
            ("content_block_stop", {"index": index}),
        ]
    for name, body in [*events, ("message_delta", ending), ("message_stop", {})]:
        yield f"event: {name}\ndata: {json.dumps({'type': name, **body})}\n\n"
