"""An OpenAI-compatible chat server on loopback. It runs in a thread, so it serves async tests and subprocesses alike.

    with FakeModel() as model:
        settings = load_settings(**model.settings)    # or pass model.environment to a subprocess
        ...
        assert "secret-repo" not in model.prompts     # all the text it was sent; model.requests has the bodies

By default it looks up the first four changes of an index, writes "Work on <title> landed" of each, and passes every
statement. To script it, set `model.answer`, or append to `model.script`, which is used up first. Each may be:

    call("diffs", keys=["#1"])                        a call of one of the editor's tools
    submit(claim("…", "a quote"), lead=[…])           a draft
    {"verdicts": […]}                                 a dict, sent as the message's JSON
    "Sorry."                                          a str, sent as the message
    Completion("{", finish_reason="length")           also refusal=, delay= (seconds) and usage=False
    Http(429, headers={"Retry-After": "0"})           any other HTTP answer
    lambda request: ...                               a function of the request body that returns one of these
"""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS_PER_ANSWER = 100


@dataclass
class Completion:
    content: object = None
    finish_reason: str = "stop"
    refusal: str | None = None
    delay: float = 0
    usage: bool = True
    calls: list = field(default_factory=list)


@dataclass
class Http:
    status: int
    body: str = '{"error": {"message": "No."}}'
    headers: dict = field(default_factory=dict)


def call(name, **arguments):
    return Completion(finish_reason="tool_calls", calls=[(name, arguments)])


def claim(text, *quotes, section="highlights", **more):
    return {"text": text, "quotes": quotes, "section": section, **more}


def submit(*entries, lead=()):
    return call("submit", lead=list(lead), entries=list(entries))


def text_of(request):
    return "\n".join(message.get("content") or "" for message in request["messages"])


def tools_in(request):
    return [tool["function"]["name"] for tool in request.get("tools", ())]


def task_of(request):
    marks = {"check": "You check statements", "shortlist": "one part of the index", "review": "You review one"}
    marks["understand"] = "mentioned you"
    return next((task for task, mark in marks.items() if mark in request["messages"][0]["content"]), "edit")


def index_in(request):
    """The titles of the changes, by key."""
    lines = re.findall(r'^(\S+) \w+ \+\d+-\d+ [^"\n]*(".*")$', text_of(request), re.M)
    return {key: json.loads(title) for key, title in lines}


def statements_in(request):
    return [json.loads(text) for text in re.findall(r'^\d+\. \(.*?\) (".*")$', text_of(request), re.M)]


def faithful(request):
    task = task_of(request)
    if task == "check":
        return {"verdicts": [{"number": number} for number, _ in enumerate(statements_in(request), 1)]}
    if task == "shortlist":
        return {"keys": list(index_in(request))[:2]}
    if task == "understand":
        return {"commands": ["/digest ask what changed?"]}
    if task == "review":
        verdict = {"reason": "The diff is small and clear.", "score": 4}
        return dict.fromkeys(("correctness", "maintainability", "architecture", "performance"), verdict)
    titles = dict(list(index_in(request).items())[:4])
    if titles and "diffs" in tools_in(request) and request["messages"][-1]["role"] == "user":
        return call("diffs", keys=list(titles))
    section = "delivered" if '"delivered"' in text_of(request) else "highlights"
    entries = [claim(f"**Work** on {title} landed [{key}].", title, section=section) for key, title in titles.items()]
    lead = [claim(f"It began with {title} [{key}].", title) for key, title in list(titles.items())[:1]]
    if "a new lead" in text_of(request):
        lead = [claim("The lead is new.", "A digest of")]
    draft = {"lead": [] if "a lead only if" in text_of(request) else lead, "entries": entries}
    return call("submit", **draft) if tools_in(request) else draft


class FakeModel(ThreadingHTTPServer):
    name = "fake-model"

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.settings = {"llm_base_url": self.url, "llm_model": self.name}
        self.environment = {key.upper(): value for key, value in self.settings.items()}
        self.answer, self.script, self.requests, self.authorizations = faithful, [], [], []
        self.headers = []
        self.closing = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        return "\n".join(map(text_of, self.requests))

    def respond(self, request):
        answer = self.script.pop(0) if self.script else self.answer
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, Http):
            return answer
        if not isinstance(answer, Completion):
            answer = Completion(json.dumps(answer) if isinstance(answer, dict) else answer)
        self.closing.wait(answer.delay)
        calls = [
            {"id": f"call{len(self.requests)}-{at}", "type": "function"}
            | {"function": {"name": name, "arguments": json.dumps(arguments)}}
            for at, (name, arguments) in enumerate(answer.calls)
        ]
        message = {
            "role": "assistant",
            "content": answer.content,
            "refusal": answer.refusal,
            "tool_calls": calls or None,
        }
        body = {"id": "1", "object": "chat.completion", "created": 1, "model": self.name}
        body["choices"] = [{"index": 0, "message": message, "finish_reason": answer.finish_reason}]
        usage = {"prompt_tokens": TOKENS_PER_ANSWER - 1, "completion_tokens": 1, "total_tokens": TOKENS_PER_ANSWER}
        return Http(200, json.dumps(body | ({"usage": usage} if answer.usage else {})))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.authorizations.append(self.headers["Authorization"])
        self.server.headers.append(dict(self.headers))
        answer = self.server.respond(request) if self.path == "/v1/chat/completions" else Http(404)
        body = answer.body.encode()
        try:
            self.send_response(answer.status)
            for name, value in {
                "Content-Type": "application/json",
                "Content-Length": len(body),
                **answer.headers,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # the client timed out

    def log_message(self, *_):
        pass
