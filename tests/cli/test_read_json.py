"""rawio report on saved JSON: the same output as the live run, and clear refusals."""

import gzip
import json
import os
import subprocess

import pytest
from support import FIXTURES, MIB, blank_file, rawio, rawio_json

EXTENSIONS = {"text": "txt", "json": "json", "csv": "csv", "html": "html"}


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    """The directory of one run that was saved in every format."""
    directory = tmp_path_factory.mktemp("live")
    target = blank_file(directory / "disk", 4 * MIB)
    outputs = [f"--output={directory}/run.{extension}" for extension in EXTENSIONS.values()]
    arguments = "-a", "-n", 200, "-p", 2, "--cached", "--repeat", 2, "-I", "dis\u00e7\U0001f4be"
    done = rawio(*arguments, "--format", "classic", *outputs, target)
    (directory / "run.classic").write_text(done.stdout)
    return directory


@pytest.fixture
def saved(live):
    return (live / "run.json").read_text()


def report_on(tmp_path, contents, *arguments, **options):
    path = tmp_path / "given.json"
    path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return rawio("report", path, *arguments, **options)


def test_every_format_is_byte_for_byte_the_live_one(live, tmp_path):
    outputs = [f"--output={tmp_path}/run.{extension}" for extension in EXTENSIONS.values()]
    done = rawio("report", live / "run.json", "--format", "classic", *outputs)
    assert done.stdout == (live / "run.classic").read_text()
    for extension in EXTENSIONS.values():
        name = f"run.{extension}"
        assert (tmp_path / name).read_bytes() == (live / name).read_bytes(), name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_encodings_marks_and_line_ends(saved, tmp_path, encoding):
    contents = ("\ufeff" + saved.replace("\n", "\r\n")).encode(encoding)
    assert report_on(tmp_path, contents, "--format", "json").stdout == saved


@pytest.mark.parametrize("encoding, cut", [("utf-16", 1), ("utf-32", 1), ("utf-32", 3)])
def test_a_cut_within_the_last_character_loses_only_that(saved, tmp_path, encoding, cut):
    assert report_on(tmp_path, saved.encode(encoding)[:-cut], "--format", "json").stdout == saved


def test_no_encoding_is_guessed(saved, tmp_path):
    refused = report_on(tmp_path, saved.encode("utf-16-le"), status=2)
    assert "UTF-16 with no byte order mark" in refused.stderr


@pytest.mark.parametrize("encoding, stray", [("utf-8", "\udce9"), ("utf-16", "\ud800")])
def test_a_stray_byte_in_a_label_spoils_nothing(saved, tmp_path, encoding, stray):
    document = json.loads(saved)
    document["results"][0]["id"] = f"caf{stray} \U0001f4be"
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    contents = json.dumps(document, ensure_ascii=False).encode(encoding, errors)
    outputs = [tmp_path / f"out.{extension}" for extension in EXTENSIONS.values()]
    report_on(tmp_path, contents, *(f"--output={path}" for path in outputs))
    for path in outputs:
        assert "caf\ufffd" in path.read_text(encoding="utf-8"), path.name
    document["results"][0]["id"] = "caf\ufffd \U0001f4be"
    assert json.loads((tmp_path / "out.json").read_text()) == document


def test_rewritten_or_among_other_text(saved, tmp_path):
    compact = json.dumps({**json.loads(saved), "a later member": [1]}, sort_keys=True)
    for contents in compact, f"[{saved}]", f"warning: {{x}}\n```\n{saved}```\n":
        assert report_on(tmp_path, contents, "--format", "json").stdout == saved


def test_a_pipe_with_two_documents(saved):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as cat:
        feeder = subprocess.Popen(["printf", "%s", saved, saved], stdout=cat.stdin)
        cat.stdin.close()
        assert len(rawio_json("report", "-", stdin=cat.stdout)["results"]) == 8
        assert feeder.wait() == 0


def test_several_files_keep_their_rows_apart(saved, tmp_path):
    document = json.loads(saved)
    for name, row_id, complete in ("before", "a", True), ("after", "a", False), ("x", "b", True):
        rows = [{**document["results"][0], "id": row_id}]
        contents = json.dumps({**document, "results": rows, "complete": complete})
        (tmp_path / f"{name}.json").write_text(contents)
    merged = rawio_json("report", "before.json", "after.json", "x.json", cwd=tmp_path)
    assert [row["id"] for row in merged["results"]] == ["a@before", "a@after", "b"]
    assert not merged["complete"]


HEAD = '{"schema": 1, "command": "run", "complete": true, '
REFUSALS = {
    "it is empty": b"\xef\xbb\xbf \r\n",
    "cut off at line 1": HEAD + '"results": [{"te',
    "fio's report has no job": '{"fio version": "fio-3.33", "jobs": []}',
    'no "schema" number': '{"name": "left-pad"}',
    "schema 2, and this rawio reads up to schema 1": '{"schema": 2, "results": 7}',
    ".results[0].ios is not a whole number": HEAD + '"results": [{"test":"RR","id":"","ios":-1}]}',
    "not text": gzip.compress(b"{}"),
    "web page": "<!doctype html><html><p>1 2 3</p></html>",
    "no JSON, table or CSV": "Dear all,\nthe disks came.\n",
    "nested more than 32 deep": "[" * 100_000,
    "at most 4 MiB": "RR a 1 0 0 0 1\n" * 300_000,
    "more than 16384 results": "RR a 1 0 0 0 1\n" * 17_000,
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, cause):
    done = report_on(tmp_path, REFUSALS[cause], status=2)
    message = " ".join(done.stderr.split())
    assert "given.json" in message and cause in message
    assert done.stdout == ""


def test_a_cut_anywhere_is_called_one(saved, tmp_path):
    for cut in range(1, len(saved) - 2, len(saved) // 25):
        assert "cut off" in " ".join(report_on(tmp_path, saved[:cut], status=2).stderr.split())


def test_a_huge_file_is_refused_by_its_size(tmp_path):
    done = rawio("report", blank_file(tmp_path / "huge.json", 1 << 36), status=2)
    assert "64 MiB" in " ".join(done.stderr.split())


def test_a_device_a_directory_and_a_missing_file_are_refused(tmp_path):
    for path in os.devnull, tmp_path, tmp_path / "missing.json":
        assert os.path.basename(path) in rawio("report", path, status=2).stderr


def test_a_failed_report_leaves_an_earlier_page_alone(tmp_path):
    page = tmp_path / "page.html"
    page.write_text("last week's")
    report_on(tmp_path, "{", "-o", page, status=2)
    assert page.read_text() == "last week's"


def leaves(value, path=()):
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from leaves(value[key], (*path, key))
    else:
        yield path, value


KINDS = "run compare sweep accept verify fs info sum".split()


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_version_1_document_opens_whole(kind):
    path = FIXTURES / "v1" / f"{kind}.json"
    kept = dict(leaves(rawio_json("report", path)))
    for where, value in leaves(json.loads(path.read_text())):
        assert kept.get(where) == value, where
    for form in "text", "csv", "html":
        assert rawio("report", path, "--format", form).stdout
