"""A stand-in for four model APIs that plays a script, and keeps what it was sent."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Use(NamedTuple):
    """A step that calls a tool. Any other step is a string, which the model says."""

    tool: str
    arguments: dict | str  # a string is a free-form call, as Codex makes for patches
    namespace: str | None = None


def anthropic(step):
    if isinstance(step, Use):
        block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": step.tool}
        block["input"] = {}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    opening = {"id": uuid.uuid4().hex, "role": "assistant", "content": [], "usage": usage}
    reason = "tool_use" if isinstance(step, Use) else "end_turn"
    yield {"type": "message_start", "message": {**opening, "type": "message", "model": "scripted"}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def openai_responses(step):
    name = uuid.uuid4().hex
    if not isinstance(step, Use):
        words = [{"type": "output_text", "text": step}]
        item = {"type": "message", "id": name, "role": "assistant", "content": words}
    elif isinstance(step.arguments, str):
        item = {"type": "custom_tool_call", "call_id": name, "name": step.tool}
        item["input"] = step.arguments
    else:
        item = {"type": "function_call", "call_id": name, "name": step.tool}
        item |= {"namespace": step.namespace, "arguments": json.dumps(step.arguments)}
    yield {"type": "response.created", "response": {"id": name}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item}
    yield {"type": "response.completed", "response": {"id": name}}


def openai_chat(step):
    delta = {"content": step}
    reason = "stop"
    if isinstance(step, Use):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": uuid.uuid4().hex, "type": "function", "function": function}
        delta = {"tool_calls": [call]}
        reason = "tool_calls"
    yield {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


def gemini(step):
    is_use = isinstance(step, Use)
    part = (
        {"functionCall": {"name": step.tool, "args": step.arguments}} if is_use else {"text": step}
    )
    yield {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}


FORMATS = {
    "/messages": anthropic,
    "/responses": openai_responses,
    "/chat/completions": openai_chat,
    ":streamGenerateContent": gemini,
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        wire = next((each for ending, each in FORMATS.items() if path.endswith(ending)), None)
        if wire is None:
            self.send_error(404)
            return
        step = "A title"  # a request without tools is for a title or a summary
        if request.get("tools") or "additional_tools" in str(request.get("input")):
            self.server.heard.append(json.dumps(request, ensure_ascii=False))
            step = self.server.script.pop(0) if self.server.script else "The script is over."
            step = step() if callable(step) else step
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in wire(step):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def scripted_model():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as model:
        model.script = []
        model.heard = []
        model.url = f"http://127.0.0.1:{model.server_port}"
        threading.Thread(target=model.serve_forever, daemon=True).start()
        yield model
        model.shutdown()
