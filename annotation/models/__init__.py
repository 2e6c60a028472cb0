from annotation.models.answers import Annotator, Answer, Assignment, Erased, Lease, Note, Person
from annotation.models.campaigns import Campaign, Posting
from annotation.models.ledger import Bonus, LedgerEntry
from annotation.models.studies import Event, Item, ItemSource, Study
from annotation.models.tables import TableRow

__all__ = [
    "Annotator",
    "Answer",
    "Assignment",
    "Bonus",
    "Campaign",
    "Erased",
    "Event",
    "Item",
    "ItemSource",
    "Lease",
    "LedgerEntry",
    "Note",
    "Person",
    "Posting",
    "Study",
    "TableRow",
]
