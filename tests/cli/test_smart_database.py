"""The table of attributes' meanings, held to smartmontools' own drive database."""

import re
from collections import Counter
from pathlib import Path

import pytest
from support import ROOT

DATABASE = Path("/usr/share/smartmontools/drivedb.h")
TABLE = re.findall(
    r'\{(\d+), ATTRIBUTE_(\w+), "(.*?)", (?:NULL|"(.*?)")\}',
    (ROOT / "src/cmd/accept/smart/reading.c").read_text(),
)
# smartctl names these itself, for the database's short forms of -v.
SHORT_FORMS = {
    "197,increasing": "Total_Pending_Sectors",
    "198,increasing": "Total_Offl_Uncorrectabl",
    "198,offlinescanuncsectorct": "Offline_Scan_UNC_SectCt",
}
LOOKS_LIKE_A_COUNTER = re.compile("Pending|Unc(?!lean|ompl)|_UE|UErr|Realloc", re.I)
PASSED_OVER = {
    "Current_Pending_ECC_Cnt": "flips in health",
    "Reallocated_Event_Count": "counts attempts, and 5 has the sectors",
    "Read_Disturb_ReallocEvt": "routine upkeep of flash",
    "ECC_Uncorr_Error_Count": "a rate in SandForce's packing",
    "Unc_Read_Error_Rate": "a rate",
    "Unc_Soft_Read_Err_Rate": "a rate",
    "Uncorr_Soft_Read_Err_Rt": "a rate",
    "Uncorr_RECORD_Count": "of the firmware's own records",
    "Power_On_Uncorr_Err_Cnt": "starts again at each power-on",
    "SATA_UNC_Count": "its drives have 187 and 197 too",
    "Int_Data_Path_Prot_Unc": "not of the medium",
}


@pytest.fixture(scope="module")
def families():
    """Each family's attributes by number, with the defaults that it does not replace."""
    if not DATABASE.exists():
        pytest.skip("needs smartmontools")
    text = re.sub(
        r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r"\1", DATABASE.read_text(), flags=re.S
    )
    found = []
    for family, entry in re.findall(r'(?ms)^  \{ "(.*?)",(.*?)^  \}', text):
        names = {}
        for option in re.findall(r'-v (\d+,[^ "]+)', entry):
            id, _, *name = option.split(",")
            if name or option in SHORT_FORMS:
                names[id] = SHORT_FORMS.get(option) or name[0]
        found.append((family, names))
    defaults = dict(found)["DEFAULT"]
    assert len(found) > 300 and len(TABLE) > 25
    return [(family, defaults | names) for family, names in found]


def meanings(family, names):
    return [
        meaning for id, meaning, name, part in TABLE if names.get(id) == name and part in family
    ]


def test_every_row_is_of_some_real_drive(families):
    unused = {
        name
        for id, _, name, part in TABLE
        if not any(names.get(id) == name and part in family for family, names in families)
    }
    # Only newer databases than Debian 12's have these.
    assert unused <= {"Offline_UErr_Media_Scan", "SATA_FIS_CRC_Errors"}


def test_attribute_5_counts_retired_sectors_or_blocks_under_every_name(families):
    assert all(re.search("Realloc|Reti?ri?ed|Bad_Bl", names["5"]) for _, names in families)


def test_no_counter_of_bad_sectors_is_overlooked(families):
    known = {(id, name) for id, _, name, _ in TABLE}
    found = {
        pair
        for _, names in families
        for pair in names.items()
        if LOOKS_LIKE_A_COUNTER.search(pair[1])
    }
    assert {
        (id, name) for id, name in found - known if name not in PASSED_OVER and id != "5"
    } == set()


def test_no_drive_has_two_counters_of_one_meaning(families):
    for family, names in families:
        twice = {
            meaning for meaning, count in Counter(meanings(family, names)).items() if count > 1
        }
        assert twice <= {"SPARE"}, family
