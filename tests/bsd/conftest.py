"""A machine for the stand-in kernels. README.md is the guide."""

import json
import os
from pathlib import Path

import pytest
from support import MIB, ROOT, blank_file, rawio

BUILD = Path(os.environ.get("RAWIO_BUILD", ROOT / "build"))


class Machine:
    def __init__(self, system, home):
        self.program, self.home = BUILD / f"rawio-{system}", home
        self.settings, self.nodes = {"system": system}, {}

    def add(self, name, size=8 * MIB, image=None, **settings):
        """Adds a node under /dev, and returns the file that holds its bytes."""
        image = image or blank_file(self.home / f"{len(self.nodes)}.img", size)
        self.nodes[name] = {"image": image.name, **settings}
        return image

    def run(self, *arguments, status=0):
        lines = [
            " ".join([name, *(f"{key}={value}" for key, value in settings.items())]) + "\n"
            for name, settings in {"machine": self.settings, **self.nodes}.items()
        ]
        (self.home / "nodes").write_text("".join(lines))
        (self.home / "events").write_text("")
        environment = {"STAND_IN": str(self.home)}
        return rawio(*arguments, status=status, executable=self.program, env=environment)

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--format", "json", status=status).stdout)

    def stack(self, path):
        return self.json("info", path)["targets"][0]["stack"]

    def events(self):
        return (self.home / "events").read_text().splitlines()

    def refusal(self, *arguments):
        """The message of a write that is refused whatever the consent, and changes nothing."""
        before = {image: image.read_bytes() for image in self.home.glob("*.img")}
        done = self.run("-SW", "-n", 8, "--overwrite", *arguments, status=3)
        assert all(image.read_bytes() == data for image, data in before.items())
        return " ".join(done.stderr.split())


@pytest.fixture
def freebsd(tmp_path):
    return Machine("freebsd", tmp_path)


@pytest.fixture
def netbsd(tmp_path):
    return Machine("netbsd", tmp_path)
