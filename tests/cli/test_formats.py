"""docs/formats.md against what rawio really writes."""

import json
import re

from power_cuts import stamp_of
from support import FIXTURES, MIB, ROOT, blank_file, rawio, rawio_json

PAGE = (ROOT / "docs" / "formats.md").read_text()


def test_the_documented_sector_is_the_one_on_disk(tmp_path):
    page = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], page)
    target = blank_file(tmp_path / "disk", MIB)
    rawio("-SW", "-n", 8, "-p", 1, "--cached", target)
    data = target.read_bytes()

    def step_back(word):
        word = word * pow(1 + (1 << 17), -1, 1 << 64) % (1 << 64)
        return word ^ word >> 29 ^ word >> 58

    for offset in 0, 512, MIB - 512:
        sector = data[offset:][:512]
        words = [int.from_bytes(sector[at:][:8], "little") for at in range(0, 128, 8)]
        named, run, label = (words[at] ^ step_back(words[8 + at]) for at in (1, 2, 3))
        assert (named // 512 * 512, label >> 48) == (offset, 0x0100)
        assert page["sector"](named, run, 0, label % (1 << 48)) == sector


def test_the_documented_short_sector_is_the_one_on_disk(tmp_path):
    page = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.S)[1], page)
    target = blank_file(tmp_path / "disk", MIB)
    rawio("-SW", "-n", 1, "-p", 1, "--compressible", 100, "--verify", target)
    data = target.read_bytes()
    _, run, label = stamp_of(data)
    short = page["sector"](512, run, 4, label % (1 << 48))[:64]
    assert data[512:1024] == short.ljust(512, b"\0")


def test_every_member_of_a_document_and_of_a_result_is_documented():
    for path in (FIXTURES / "v1").glob("*.json"):
        document = json.loads(path.read_text())
        for row in document, *document.get("results", []):
            assert [key for key in row if f"`{key}`" not in PAGE] == [], path.name


def test_every_member_of_a_live_result_is_documented():
    loads = "--mix 70 --rate 2000 -s 1m -p 1 -t 20ms --and -SR -s 1m -p 1 --together --alone"
    for row in rawio_json(*loads.split(), "-I", "a", "-I", "b", "/dev/zero", "/dev/zero")[
        "results"
    ]:
        assert [key for key in row if f"`{key}`" not in PAGE] == []


def test_the_documented_columns_come_first():
    for kind, command in ("run", "run, "), ("accept", "accept, "), ("info", "info "):
        columns = re.search(rf"^\| {command}.*`(.*)` \|$", PAGE, re.M)[1]
        done = rawio("report", FIXTURES / "v1" / f"{kind}.json", "--format", "csv")
        assert done.stdout.startswith(columns + ",")
