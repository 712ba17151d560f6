"""Headless Chromium, driven through its debugging pipe, with the page's scripts turned off."""

import base64
import fcntl
import json
import os
import select
import shutil
import signal

from support import wait_until

FLAGS = (
    "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run "
    "--disable-background-networking --disable-component-update --disable-sync --hide-scrollbars"
).split()
PATIENCE = 120


class Browser:
    def __init__(self, profile):
        command = [shutil.which("chromium"), *FLAGS, f"--user-data-dir={profile}"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")
        commands, self.writer = os.pipe()
        self.reader, answers = os.pipe()
        theirs = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 5) for fd in (commands, answers)]
        actions = [(os.POSIX_SPAWN_DUP2, fd, to) for fd, to in zip(theirs, (3, 4))]
        actions.append((os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0))
        self.pid = os.posix_spawn(
            command[0], [*command, "about:blank"], os.environ, file_actions=actions, setsid=True
        )
        for fd in (commands, answers, *theirs):
            os.close(fd)
        self.unread, self.events, self.serial, self.session = b"", [], 0, {}

    def __enter__(self):
        try:
            target = self.call("Target.createTarget", url="about:blank")
            self.session = self.call("Target.attachToTarget", flatten=True, **target)
            for domain in ("Page", "Network", "Log", "Runtime"):
                self.call(f"{domain}.enable")
            self.call("Page.setLifecycleEventsEnabled", enabled=True)
            self.call("Emulation.setScriptExecutionDisabled", value=True)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.reader)
        os.close(self.writer)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.reader], [], [], PATIENCE)[0], "Chromium does not answer"
            chunk = os.read(self.reader, 1 << 20)
            assert chunk, "Chromium died"
            self.unread += chunk
        message, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **params):
        self.serial += 1
        request = {"id": self.serial, "method": method, "params": params, **self.session}
        os.write(self.writer, json.dumps(request).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.serial:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def look(self, scheme="light", media="screen", width=1100):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", media=media, features=features)
        size = {"width": width, "height": 600, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        # The new size reaches the page by another way than the next command does.
        wait_until(lambda: self.value("innerWidth") == width, PATIENCE)

    def open(self, path):
        """Loads the file, which must ask for nothing else and log nothing."""
        self.look()
        self.events.clear()
        loaded = "load", self.call("Page.navigate", url=path.as_uri())["loaderId"]
        while loaded not in [(e["name"], e["loaderId"]) for e in self.seen("Page.lifecycleEvent")]:
            self.receive()
        self.look()
        self.value("document.body.offsetHeight")
        requests = {event["request"]["url"] for event in self.seen("Network.requestWillBeSent")}
        assert requests - {"data:,"} == {path.as_uri()}
        for complaint in ("Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"):
            assert self.seen(complaint) == []

    def value(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.map(e => {expression})")

    def boxes(self, selector):
        return self.each(selector, "e.getBoundingClientRect().toJSON()")

    def screenshot(self):
        answer = self.call("Page.captureScreenshot", captureBeyondViewport=True)
        return base64.b64decode(answer["data"])

    def pdf(self):
        return base64.b64decode(self.call("Page.printToPDF")["data"])
