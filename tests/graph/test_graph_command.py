import csv
from pathlib import Path

import pytest

import minitrees as mt
from minitrees.cli import main


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def dpg(line, *more):
    return main(["dpg", *line.split(), *more])


def table(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_original_flags_give_what_python_gives():
    line = "--ds iris --l 5 --pv 0.001 --t 2 --dir out --plot --save_plot_dir pics --class_flag"
    assert dpg(line, "--attribute", "BETWEENNESS Centrality", "--weight", "count") == 0
    X, X_test, y, y_test = mt.train_test_split(*mt.load_dataset("iris"), 0.3)
    model = mt.ForestClassifier(n_estimators=5).fit(X, y)
    graph = mt.PredicateGraph(model, X, 0.001, 2)
    name = "iris_l5_pv0.001_t2"
    rows = table(f"out/{name}_node_metrics.csv")
    assert ",".join(rows[0]) == (
        "Label,Degree,In degree nodes,Out degree nodes,"
        "Betweenness centrality,Local reaching centrality"
    )
    written = {row["Label"]: float(row["Betweenness centrality"]) for row in rows}
    assert written == {str(node): value for node, value in graph.betweenness("count").items()}
    stats = Path(f"out/{name}_stats.txt").read_text()
    assert f"Accuracy: {model.score(X_test, y_test):.3f}" in stats and "recall" in stats
    assert str(mt.confusion_matrix(y_test, model.predict(X_test))) in stats
    summary = Path(f"out/{name}_dpg_metrics.txt").read_text()
    assert str(graph.constraints()) in summary and str(graph.communities()[0]) in summary
    assert 'data-color="betweenness">' in Path(f"pics/{name}.svg").read_text()
    assert Path(f"pics/{name}.dot").read_text().startswith("digraph")


@pytest.mark.parametrize(
    ("data", "score"), [("cancer", "Accuracy"), ("diabetes", "RMS"), ("basicmotions", "Accuracy")]
)
def test_other_kinds_of_data(data, score):
    assert dpg(f"--data {data} --trees 2 --communities --method louvain") == 0
    assert score in Path(f"{data}_l2_pv0_tauto_stats.txt").read_text()
    assert Path(f"{data}_l2_pv0_tauto.svg").exists()


def test_a_file_with_a_name_that_a_spreadsheet_would_run():
    Path("my.data.csv").write_text("kind,=cmd\n" + "a,1\nb,2\n" * 10)
    assert dpg("--ds my.data.csv --target_column kind --l 1") == 0
    labels = {row["Label"] for row in table("my.data_l1_pv0_tauto_node_metrics.csv")}
    assert labels == {"'=cmd <= 1.5", "'=cmd > 1.5", "Class a", "Class b"}


def test_a_saved_model_and_a_filter_that_removes_a_class(capsys):
    mt.save(mt.TreeClassifier().fit(*mt.load_dataset("iris")), "tree.json")
    assert dpg("--model tree.json --data iris --pv 0.33") == 0
    output = capsys.readouterr().out
    assert "150 paths" in output and "every path to Class versicolor, Class virginica" in output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--ds nowhere.csv", "no file"),
        ("--attribute height", "Betweenness centrality"),
        ("--l 0", "--trees"),
        ("--pv 2", "--min-path-share"),
        ("--t -1", "--decimals"),
        ("--max-nodes 5000", "--max-nodes"),
        ("--model tree.json", "needs --data"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(line, message, capsys):
    assert dpg(line) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1
    assert not list(Path().iterdir())
