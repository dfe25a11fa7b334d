"""Write washes.csv: 300 invented runs of washing machines, with a row for each step of a run.

A run fails if the drum stays hot, if the door opens during a spin, or if the water drops soon after
a surge of pressure. The file says only whether it failed. event_logs.py makes the runs.
"""

import csv

from event_logs import make_logs

logs, outcomes, _ = make_logs(300, seed=0)
with open("washes.csv", "w", newline="") as file:
    write = csv.writer(file).writerow
    write(["run", "step", *logs[0], "outcome"])
    for run, (log, outcome) in enumerate(zip(logs, outcomes), 1):
        for step, cells in enumerate(zip(*log.values())):
            short = [round(cell, 2) if isinstance(cell, float) else cell for cell in cells]
            write([run, step, *short, outcome])
