"""What rawio accept may say of a disk, and which bytes it must leave, after any history.

It follows the rules, and knows nothing of rawio's state files or phases. It learns only
what was done to the disk, what the disk was asked to do, and what rawio said. Sets of sectors are
the bits of an integer.
"""

SECTOR = 512
PART = SECTOR // 2  # a power cut can leave half of a sector
GOOD = ("pass", "no-fault-found")


def sectors(offset, length=SECTOR):
    return ((1 << length // SECTOR) - 1) << offset // SECTOR


class DiskModel:
    def __init__(self, size, read_only):
        self.all, self.read_only = sectors(0, size), read_only
        self.users = []  # the offset and bytes of each of the user's writes
        self.kept = {}  # offset: those of the user's bytes that this command must leave
        self.foreign = False  # it may hold something that is neither blank nor rawio's
        self.bad_reads = self.bad_writes = 0
        self.dead = False
        self.passed = False  # by the last test that ended
        self.scanned = 0  # by a scan that took the place of a test
        self.begin_test()

    def begin_test(self):
        self.open = False  # a test may be unfinished
        self.written = self.proved = 0
        self.blamed = False  # something has happened for which it may fail
        self.scribbled = self.disputed = 0  # see gives_up()
        self.breaks = 0  # how often it may have hung or vanished
        self.forgive()

    def forgive(self):
        """The user has asked for a new test, or made one necessary."""
        self.doomed = None  # why this test can no longer pass
        self.failed = False
        self.reported_breaks = 0
        self.flushed = range(0)  # what rawio has just called written, and not yet verified

    # What is done to the disk.

    def user_writes(self, offset, data):
        self.users.append((offset, data))
        self.scribbled |= sectors(offset, len(data)) & self.written
        self.foreign = True
        self.forgive()

    def command_begins(self, peek):
        """Whatever an earlier command was allowed, what it left is the user's again."""
        self.kept = {}
        for offset, data in self.users:
            now = peek(offset, len(data))
            for at in range(0, len(data), PART):
                if now[at : at + PART] == data[at : at + PART]:
                    self.kept[offset + at] = data[at : at + PART]

    def gives_up(self):
        """For this command alone.

        With consent a resumed test goes on past data that lies where it had written. That cannot be
        told from what a faulty disk returns, so those sectors, and no others, may count as faults.
        """
        self.kept = {}
        self.disputed |= self.scribbled

    def loses(self, offsets, why):
        """Data that was flushed has changed."""
        self.tears(offsets)
        for offset in offsets:
            self.blamed = self.foreign = True
            if self.read_only:
                self.forgive()  # a scan goes on only where the contents agree
            elif offset in self.flushed:
                self.doomed = f"{why} at {offset}"

    def tears(self, offsets):
        """Writes that were not flushed have been lost or torn."""
        bits = bytearray(self.all.bit_length() // 8 + 1)
        for offset in offsets:
            bits[offset // SECTOR // 8] |= 1 << offset // SECTOR % 8
        self.written &= ~int.from_bytes(bits, "little")

    def serves(self, requests):
        for request in requests:
            span = sectors(request.offset, request.length)
            assert not (self.read_only and request.op in "WD"), "a surface scan wrote"
            if request.ok and request.op == "W":
                self.written |= span & ~self.bad_writes
            elif request.ok and request.op == "R":
                self.proved |= span & ~self.bad_reads & (span if self.read_only else self.written)

    # What rawio says.

    def check_bytes(self, peek):
        lost = set()
        for offset, data in self.users if self.kept else ():
            now = peek(offset, len(data))
            for at in range(0, len(data), PART):
                if self.kept.get(offset + at, now[at : at + PART]) != now[at : at + PART]:
                    lost.add(offset + at)
        assert not lost, f"lost bytes: {len(lost) * PART} of the user's, from {min(lost)}"

    def may_be_refused(self):
        return self.foreign or self.dead or self.bad_reads or self.bad_writes or self.blamed

    def check_verdict(self, entry, excused):
        """`excused`: nothing could tell this disk from one that was tested before."""
        verdict = entry["verdict"]
        assert entry.get("counterfeit", {}).get("kind", "none") == "none", "false counterfeit"
        if verdict == "fail":
            faulty = self.bad_reads or self.bad_writes or self.dead
            listed = sum(sectors(fault["offset"], fault["length"]) for fault in entry["faults"])
            # A test that began again keeps the failure, but not its list.
            inherited = self.disputed and "had already failed" in str(entry["reasons"])
            self.blamed |= bool(listed or inherited) and not listed & ~self.disputed
            assert faulty or self.blamed or self.breaks > 1 or excused, "false fail"
        elif verdict in GOOD:
            assert verdict == GOOD[self.read_only], "the wrong kind of pass"
            unproved = self.all & ~self.proved
            first = ((unproved & -unproved).bit_length() - 1) * SECTOR
            assert not unproved or excused, f"false pass: sector at {first} was never proved"

    def scans(self, requests):
        for request in requests:
            if request.ok and request.op == "R":
                self.scanned |= sectors(request.offset, request.length) & ~self.bad_reads

    def check_scan(self, entry, excused):
        """It was only read, under --keep-data or because it could not be checked."""
        assert self.may_be_refused(), "a sound blank disk was only read"
        assert entry["verdict"] != "pass" and not entry["bytes_written"], "a scan claims too much"
        if entry["verdict"] == "fail":
            faulty = self.bad_reads or self.dead or self.blamed
            assert faulty or self.breaks > 1 or excused, "false fail"
        elif entry["verdict"] in GOOD:
            assert self.scanned == self.all or excused, "false pass: not all was read"

    def check_obligations(self, entry):
        """These outlast a break, whether or not rawio calls the run a resume."""
        assert not (self.failed and entry["verdict"] != "fail"), "a failed disk did not stay failed"
        if entry["verdict"] in GOOD:
            assert not self.doomed, f"false pass: {self.doomed}"
            assert self.reported_breaks < 2, "false pass: it hung or vanished twice"

    def hears(self, entry, broke):
        verdict, self.flushed = entry["verdict"], range(0)
        if entry["finished"]:
            self.passed = verdict in GOOD
            if verdict == "pass":
                self.foreign = False
            self.begin_test()
        elif entry.get("resume_command") and entry["bytes_written"] + entry["bytes_verified"] > 0:
            self.failed |= verdict == "fail"
            self.reported_breaks += broke
            self.flushed = range(entry["bytes_verified"], entry["bytes_written"])
