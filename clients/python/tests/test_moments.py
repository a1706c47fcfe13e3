"""Points in time, as a caller in Oslo gives them. Its clocks go forward on 28 March 2027, and back on 31 October."""

from __future__ import annotations

import os
import unittest
from datetime import datetime, time, timedelta, timezone
from time import tzset

from weft import _moments


class MomentsTest(unittest.TestCase):
    def setUp(self) -> None:
        before = os.environ.get("TZ")
        self.addCleanup(tzset)
        self.addCleanup(lambda: os.environ.update(TZ=before) if before else os.environ.pop("TZ"))
        os.environ["TZ"] = "CET-1CEST,M3.5.0,M10.5.0/3"
        tzset()

    def test_each_kind_is_spelled_for_the_api(self) -> None:
        cases: list[tuple[_moments.Moment, str]] = [
            (timedelta(hours=8), "+PT28800.000S"),
            ("+8h", "+8h"),
            (datetime(2027, 7, 1, 7, tzinfo=timezone.utc), "2027-07-01T07:00:00+00:00"),
            (datetime.fromisoformat("2027-07-01T07:00"), "2027-07-01T07:00:00+02:00"),
            ("2027-01-01 7:00", "2027-01-01T07:00:00+01:00"),
            (time(7, tzinfo=timezone.utc), "07:00:00+0000"),
            ("25:00", "25:00"),
        ]
        for given, sent in cases:
            self.assertEqual(_moments.spelled_in({"finishBy": given}), {"finishBy": sent})

    def test_a_time_of_day_has_the_offset_that_holds_when_it_comes(self) -> None:
        for now, sent in [
            ("2027-03-27T05:00", "07:00:00+0100"),
            ("2027-03-27T21:00", "07:00:00+0200"),
            ("2027-10-30T21:00", "07:00:00+0100"),
            ("2027-10-30T05:30", "+PT88200.000S"),
        ]:
            self.assertEqual(_moments._time_of_day(time(7), datetime.fromisoformat(f"{now}+00:00")), sent)
