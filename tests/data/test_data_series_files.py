import gzip
import random
from datetime import datetime, timedelta, timezone

import pytest
from data_helpers import all_rows, file, refusal
from hypothesis import given
from hypothesis import strategies as st

import minitrees as mt
from minitrees.io.times import parse_times

HEADER = "run,time,speed,mode,result\n"
ROWS = [
    "r2,0,1.5,idle,ok\n",
    "r2,1,,busy,ok\n",
    "r2,2,3,idle,ok\n",
    "r10,0,4,busy,fail\n",
    "r10,1,5,idle,fail\n",
    "r10,2,6,idle,fail\n",
]
LONG = HEADER + "".join(ROWS)
SERIES = [
    {"speed": [1.5, None, 3], "mode": ["idle", "busy", "idle"]},
    {"speed": [4, 5, 6], "mode": ["busy", "idle", "idle"]},
]


def long(content, **options):
    return mt.read_series(file(content), **{"id": "run", **options})


def timed(*times):
    return "run,time,v\n" + "".join(f'a,"{time}",{n}\n' for n, time in enumerate(times))


@given(st.permutations(ROWS))
def test_rows_may_come_in_any_order(rows):
    X, y = long(HEADER + "".join(rows))
    assert (all_rows(X), X.ids, y) == (SERIES, ["r2", "r10"], ["ok", "fail"])
    assert X.schema[1:5] == (True, "result", "run", "time")


def test_roles_can_be_named_or_declined():
    X, y = long(LONG, target=False, time=False)
    assert (X.names, y) == (["time", "speed", "mode", "result"], None)
    assert long(LONG, id=0, time=1, target=4)[1] == ["ok", "fail"]
    X, y = mt.read_series(file(HEADER + "".join(ROWS[:3])))
    assert (X.lengths, y) == ([3], None)


def test_a_label_may_stand_in_one_row_only():
    assert long(LONG.replace("idle,ok", "idle,"), target="result")[1] == ["ok", "fail"]


def test_a_temperature_is_not_taken_for_the_time():
    X, _ = long("run,T\na,20.5\na,19\na,21\nb,18\nb,17.5\n")
    assert X.row(0) == {"T": [20.5, 19, 21]}


def test_a_row_counter_is_no_channel():
    counted = "id," + HEADER + "".join(f"{n},{row}" for n, row in enumerate(ROWS))
    assert all_rows(long(counted)[0]) == SERIES


@pytest.mark.parametrize(
    ("content", "options", "parts"),
    [
        (LONG + "r2,3,1,idle,fail\n", {"target": "result"}, ["line 8", "two labels", "line 2"]),
        (LONG + "r3,0,1,a,ok\nr3,1,2,b,ok\nr2,3,1,a,fail\n", {}, ["line 10", "two labels"]),
        (LONG, {"id": None}, ["goes back", "--id"]),
        (LONG + ",3,1,idle,ok\n", {}, ["line 8", "id 'run' is missing"]),
        (LONG + "r2,,1,idle,ok\n", {}, ["line 8", "time 'time' is missing"]),
        (LONG + "r3,0,1,idle,\n", {"target": "result"}, ["line 8", "target 'result' is missing"]),
        ("run,v,a,b\n1,1,x,u\n1,2,x,u\n2,3,y,w\n", {}, ["'a', 'b'", "--target"]),
        ("run,step,time,v\n1,1,1,5\n1,2,2,6\n", {}, ["'step', 'time'", "--time"]),
        (LONG, {"target": "run"}, ["must differ"]),
        (LONG, {"id": "rum"}, ["no column 'rum'"]),
        (timed("01/02/2024", "01/03/2024"), {}, ["line 2", "swapped", "--date-order dmy"]),
        (timed("13/02/2024", "02/13/2024"), {}, ["line 3", "'02/13/2024'"]),
        (timed("2024-01-01", "2024-02-30"), {}, ["line 3", "'2024-02-30'"]),
        (timed(0, 1, 1.2), {"step": 1}, ["line 4", "grid point"]),
        (timed(0, 1e12), {"step": 1}, ["more than 2,000 steps"]),
        (timed("2024-01-01", "2024-01-02"), {"step": 1}, ["1d"]),
        (timed(0, 1), {"step": 0}, ["step must be"]),
        (timed(0, 1), {"step": "soon"}, ["step must be"]),
        (timed(0, 1), {"step": 1, "time": False}, ["--time"]),
    ],
)
def test_bad_long_files_get_the_place_and_the_cause(content, options, parts):
    message = refusal(long, content, **options)
    assert all(part in message for part in parts), message


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y/%m/%d %H:%M:%S +0000",
        "%d.%m.%Y %H:%M:%S",
        "%m/%d/%y %I:%M:%S %p",
        "%d-%b-%Y %H:%M:%S",
        "%A, %B %d, %Y %H:%M:%S",
    ],
)
def test_dates_agree_with_datetime(form):
    draw = random.Random(0).randrange
    seconds = [draw(2 * 10**9) for _ in range(50)]
    texts = [datetime.fromtimestamp(second, timezone.utc).strftime(form) for second in seconds]
    assert parse_times(texts, None, str) == seconds


def test_other_times():
    assert parse_times(["1970-01-01T02:00+01:30", "1970-02"], None, str) == [1800, 31 * 86400]
    assert parse_times(["9:05", "12:00:01,5 am"], None, str) == [32700, 1.5]
    assert parse_times(["02/01/1970"], "dmy", str) == [86400]
    assert parse_times(["02/01/1970"], "mdy", str) == [31 * 86400]


def test_uneven_times_get_a_note_or_a_grid():
    text = timed("2024-01-01 10:00", "2024-01-01 10:05", "2024-01-01 10:20")
    X, _ = long(text)
    assert X.row(0) == {"v": [0, 1, 2]} and "from 300 to 900" in X.notes[-1]
    for step in "5min", 300, timedelta(minutes=5):
        X, _ = long(text, step=step)
        assert X.row(0) == {"v": [0, 1, None, None, 2]} and X.schema.step == 300
    assert all_rows(mt.read_series(file(text), schema=X.schema)[0]) == all_rows(X)
    assert long(timed(20240131, 20240202), step="1d")[0].row(0) == {"v": [0, None, 1]}
    assert long(timed(0.1, 0.2, 0.4), step=0.1)[0].row(0) == {"v": [0, 1, None, 2]}


def test_a_model_remembers_the_roles():
    schema = long(LONG)[0].schema
    X, y = mt.read_data(file(HEADER.upper() + "".join(reversed(ROWS))), schema=schema)
    assert (all_rows(X), X.ids, y) == (SERIES, ["r2", "r10"], ["ok", "fail"])
    X, y = mt.read_data(file("mode,time,speed\nnew,1,2\nidle,0,1\n"), schema=schema)
    assert (all_rows(X), y) == ([{"speed": [1, 2], "mode": ["idle", "new"]}], None)


def test_series_are_not_taken_for_a_table():
    assert "--id run" in refusal(mt.read_data, file(LONG))
    untimed = "run,v,y\n" + "".join(f"{n // 3},{n},{'ab'[n // 3 % 2]}\n" for n in range(12))
    assert "--id run" in refusal(mt.read_data, file(untimed))
    assert len(mt.read_data(file(LONG), drop="run")[0]) == 6
    assert len(mt.read_data(file(LONG), target="mode")[0]) == 6
    diary = "".join(f"2024-01-{n + 1:02},{n % 3},{'abc'[n % 3]}\n" for n in range(30))
    assert len(mt.read_data(file("date,code,y\n" + diary))[0]) == 30


def test_a_last_column_of_ids_is_not_taken_for_the_target():
    text = "y,name\n" + "".join(f"{n % 2},person {n}\n" for n in range(20))
    assert "--target" in refusal(mt.read_data, file(text))


TS = """\
# A comment
@problemName Fruit
@timeStamps false
@dimensions 2
@equalLength false
@classLabel true Banana 01
@data
1.5,?,3:4,5,NaN:Banana
7:8:01
"""
STAMPED = "@timeStamps true\n@classLabel false\n@data\n"


@pytest.mark.parametrize(
    "content",
    [
        TS,
        "\ufeff" + TS.replace("\n", "\r\n\r\n"),
        TS.replace("\n", "\r").replace("@data", "@DATA").replace("true", "TRUE"),
        TS.replace(",", " , ").replace(":", " : "),
        gzip.compress(TS.encode()),
    ],
)
def test_ts_files(content):
    X, y = mt.read_data(file(content))
    assert all_rows(X) == [{"x0": [1.5, None, 3], "x1": [4, 5, None]}, {"x0": [7], "x1": [8]}]
    assert y == ["Banana", "01"]


def test_ts_without_labels_or_with_numeric_targets():
    X, y = mt.read_series(file("@classLabel false\n@data\n1,2:3,4\n"))
    assert (all_rows(X), y) == ([{"x0": [1, 2], "x1": [3, 4]}], None)
    assert mt.read_series(file("@targetLabel true\n@data\n1,2:0.5\n3,4:2\n"))[1] == [0.5, 2]


def test_ts_time_stamps_line_the_channels_up():
    text = STAMPED + "(3,1),(0,2):(0,5),(1,?),(3,7)\n"
    assert mt.read_series(file(text))[0].row(0) == {"x0": [2, None, 1], "x1": [5, None, 7]}
    assert mt.read_series(file(text), step=1)[0].row(0)["x0"] == [2, None, None, 1]
    dated = STAMPED + "(2007-01-01 00:01:00,2),(2007-01-01 00:00:00,1):(2007-01-01 00:00:00,3)\n"
    assert mt.read_series(file(dated))[0].row(0) == {"x0": [1, 2], "x1": [3, None]}


def test_a_dropped_channel_stays_dropped():
    schema = mt.read_series(file(TS), drop="x0")[0].schema
    assert mt.read_series(file(TS), schema=schema)[0].row(1) == {"x1": [8]}
    assert "has 3 channels" in refusal(mt.read_series, file("@data\n1:2:3\n"), schema=schema)


def test_ts_and_long_files_serve_each_other_s_models():
    from_ts = mt.read_series(file(TS))[0].schema
    X, _ = mt.read_data(file("run,t,a,b\n1,0,5,6\n"), schema=from_ts, id="run", time="t")
    assert all_rows(X) == [{"x0": [5], "x1": [6]}]
    from_long = long("run,t,a,b\n1,0,5,6\n1,1,5,6\n")[0].schema
    assert mt.read_data(file(TS), schema=from_long)[0].row(1) == {"a": [7], "b": [8]}


@pytest.mark.parametrize(
    ("content", "parts"),
    [
        (TS + "1,x:2,3:Banana\n", ["line 10", "'x' is not a number"]),
        (TS + "1,1_0:2,3:Banana\n", ["line 10", "'1_0'"]),
        (TS + "1,inf:2,3:Banana\n", ["line 10", "infinite"]),
        (TS + "1,2:Banana\n", ["line 10", "1 channel, not 2"]),
        (TS + "1,2:3,4\n", ["line 10", "'3,4'", "@classLabel"]),
        (TS + "1:2:Apple\n", ["line 10", "'Apple'"]),
        (TS.replace("@equalLength false", "") + "1,2:3:01\n", ["line 10", "1 value, not 2"]),
        (
            TS.replace("equalLength false", "equalLength true\n@seriesLength 3"),
            ["line 10", "not 3"],
        ),
        (TS.replace("@data\n", ""), ["line 7", "@data"]),
        (TS.replace("Stamps false", "Stamps no"), ["line 3", "true or false"]),
        ("@problemName x\n@data\n", ["no series"]),
        (STAMPED + "(0,1),(0,2)\n", ["line 4", "time stamp twice"]),
        (STAMPED + "(0,1),2\n", ["line 4", "pairs"]),
        (
            STAMPED + ":".join(f"({n},1)" for n in range(200)),
            ["line 4", "missing values per value"],
        ),
    ],
)
def test_bad_ts_files_get_the_place_and_the_cause(content, parts):
    message = refusal(mt.read_series, file(content))
    assert all(part in message for part in parts), message
