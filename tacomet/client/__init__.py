"""A client for a running TaCOMET Lab. It imports neither Django nor torch.

lab = Lab("https://lab.example.org", token)
data = lab.import_dataset("train.jsonl", name="en")
model = lab.train(data, base="openai-community/gpt2", name="scratch").wait()
"""

from tacomet.client.connection import ApiError, Unreachable
from tacomet.client.jobs import Job, JobFailed
from tacomet.client.lab import Lab
from tacomet.client.studies import Study
from tacomet.client.tables import Table
from tacomet.client.things import Dataset, Experiment, Generations, Model, Report, Thing

__all__ = [
    "ApiError",
    "Dataset",
    "Experiment",
    "Generations",
    "Job",
    "JobFailed",
    "Lab",
    "Model",
    "Report",
    "Study",
    "Table",
    "Thing",
    "Unreachable",
]
