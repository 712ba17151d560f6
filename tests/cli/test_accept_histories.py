"""Random histories of breaks, faults and a user's writes, held to a model of the rules."""

import pytest
from accept_histories import try_at_once, try_history
from lab.simdisk import Serials
from support import rawio_json


@pytest.fixture(scope="module")
def serials(tmp_path_factory):
    return Serials(tmp_path_factory.mktemp("serials"))


def test_the_histories_serials_reach_rawio(simdisk, serials):
    disk = simdisk()
    serials.show({disk.path: "BRIDGE"})
    (facts,) = rawio_json("info", disk.path, env=serials.environment)["targets"]
    assert facts["serial"] == "BRIDGE"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(15))
def test_no_lost_byte_no_false_pass_and_no_false_fail(simdisk, memory_path, serials, seed):
    assert try_history(seed, simdisk, memory_path, serials)["runs"] > 0


@pytest.mark.slow
@pytest.mark.usefixtures("simdisk")
def test_the_same_on_disks_too_slow_for_the_guard(serials):
    *_, counts = try_at_once(range(4), True, 4, serials)
    assert counts["WRONG"] == 0 and counts["histories"] == 4 and counts["kept data"] > 0


@pytest.mark.slow
@pytest.mark.usefixtures("simdisk")
def test_the_same_with_keep_data(serials):
    *_, counts = try_at_once(range(100, 104), False, 2, serials, keep_data=True)
    assert counts["WRONG"] == 0 and counts["only read"] > 0 and counts["kept data"] > 0
