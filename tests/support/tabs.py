"""One small interface to a tab of Chromium or of Firefox, with real keys and a real pointer.

Playwright drives only its own build of Firefox well, so the system's is driven by WebDriver BiDi.
"""

import json
import re
import subprocess
import time
from contextlib import contextmanager
from itertools import count

WIDE, PHONE = (1300, 800), (390, 800)
_PRELUDE = "const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];"
_SETTLED = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)));"
_LOADS = count()


class Tab:
    def js(self, body, *args):
        """Runs a function's body, which sees `args`, `$` and `$$`, once the page has settled."""
        call = f"(async (...args) => {{ {_PRELUDE} {_SETTLED} {body} }})(...{json.dumps(args)})"
        return json.loads(self.evaluate(f"{call}.then(result => JSON.stringify(result ?? null))"))

    def open(self, url, fragment="", size=WIDE):
        self.resize(*size)
        # Another query makes the browser load the file again.
        self.navigate(f"{url}?{next(_LOADS)}{fragment}")
        self.wait_until("$('h1')")

    def wait_until(self, condition):
        pause = "await new Promise(done => setTimeout(done, 20))"
        script = f"for (let i = 0; i < 500 && !({condition}); i++) {pause};"
        assert self.js(f"{script} return Boolean({condition});"), self.troubles

    def travel(self, script, *args):
        """Runs a script that changes the URL, and waits for the page to follow."""
        arrival = "new Promise(done => addEventListener('popstate', done, {once: true}))"
        self.js(f"const arrived = {arrival}; {script}; await arrived;", *args)

    def go(self, fragment):
        self.travel("location.hash = args[0]", fragment)

    def click(self, selector):
        self.point(
            *self.js(
                """$(args[0]).scrollIntoView({block: "nearest"});
                const {x, y, width, height} = $(args[0]).getClientRects()[0];
                return [x + width / 2, y + height / 2].map(Math.round);""",
                selector,
            )
        )

    def paste(self, selector, text):
        """In place of what the box holds."""
        self.js(
            """$(args[0]).focus(); $(args[0]).select();
            document.execCommand(args[1] ? "insertText" : "delete", false, args[1]);""",
            selector,
            text,
        )

    def type(self, selector, text):
        self.js("$(args[0]).focus(); $(args[0]).select();", selector)
        self.keys(text)

    def value(self, selector):
        return self.js("return $(args[0]).value", selector)

    def texts(self, selector):
        """Of the elements that are drawn and say something."""
        return self.js(
            """return $$(args[0]).filter(node => node.checkVisibility())
                .map(node => node.innerText.trim()).filter(Boolean);""",
            selector,
        )

    def text(self, selector):
        return " ".join(self.texts(selector))

    def sees(self, selector):
        """Whether it is in the window, with nothing over it."""
        return self.js(
            """const {x, y, width, height} = $(args[0]).getClientRects()[0];
            return $(args[0]).contains(document.elementFromPoint(x + width / 2, y + height / 2));""",
            selector,
        )


class Chromium(Tab):
    def __init__(self, page):
        self.page, self.troubles = page, []
        self.evaluate, self.navigate = page.evaluate, page.goto
        self.keys, self.point = page.keyboard.type, page.mouse.click
        page.on("pageerror", lambda error: self.troubles.append(error.stack))
        page.on("console", lambda message: self.troubles.append(message.text))

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def paste_clipboard(self):
        self.page.keyboard.press("Control+V")


class Firefox(Tab):
    def __init__(self, socket):
        self.socket, self.ids, self.troubles = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        own = next(self.ids)
        self.socket.send(json.dumps({"id": own, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(timeout=60))).get("id") != own:
            if reply["params"]["level"] == "error":
                self.troubles.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def evaluate(self, script):
        target = {"context": self.context}
        reply = self.send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]["value"]

    def navigate(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def resize(self, width, height):
        viewport = {"width": width, "height": height}
        self.send("browsingContext.setViewport", context=self.context, viewport=viewport)

    def _perform(self, kind, actions):
        source = {"type": kind, "id": kind, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def keys(self, text):
        keys = text.replace("\n", "\ue006")  # WebDriver's code for Enter.
        self._perform("key", [{"type": t, "value": k} for k in keys for t in ("keyDown", "keyUp")])

    def paste_clipboard(self):
        control = "\ue009"
        presses = [("keyDown", control), ("keyDown", "v"), ("keyUp", "v"), ("keyUp", control)]
        self._perform("key", [{"type": kind, "value": key} for kind, key in presses])

    def point(self, x, y):
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])


@contextmanager
def firefox_tab(program, profile, connect):
    command = [program, "--headless", "--no-remote", "--profile", profile]
    command += ["--remote-debugging-port", "0", "about:blank"]
    log = profile / "log"
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            with connect(f"{_address(process, log)}/session", max_size=None, proxy=None) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()


def _address(process, log):
    for _ in range(600):
        if found := re.search(r"listening on (ws://\S+)\n", log.read_text()):
            return found[1]
        assert process.poll() is None, log.read_text()
        time.sleep(0.1)
    raise TimeoutError(f"Firefox did not start: {log.read_text()}")
