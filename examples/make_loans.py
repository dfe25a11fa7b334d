"""Write loans.csv: 8,000 invented loans, of which about one in thirty is bad.

The risk rises with debt, after late payments, and for loans taken out in December.
"""

import csv
from datetime import date, timedelta
from random import Random

random = Random(0).random  # the one method whose numbers are the same on every Python

with open("loans.csv", "w", newline="") as file:
    write = csv.writer(file).writerow
    write(["loan_id", "applied", "income", "debt_ratio", "late_payments", "purpose", "outcome"])
    for number in range(8000):
        applied = date(2021, 1, 1) + timedelta(days=number * 1461 // 8000)
        income = 1000 * int(20 + 90 * random() * random())
        debt_ratio = round(0.7 * random(), 2)
        late_payments = int(4 * random() ** 4)
        purpose = ["car", "home", "study", "travel"][int(4 * random())]
        odds = 0.004 * 9 ** (debt_ratio > 0.5) * 7 ** (late_payments > 1)
        odds *= 8 if applied.month == 12 else 1
        outcome = "bad" if random() < odds / (1 + odds) else "good"
        write([1001 + number, applied, income, debt_ratio, late_payments, purpose, outcome])
