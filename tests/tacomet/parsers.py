"""Every parser, with model-written samples that it accepts, and a way to spoil a sample."""

import hashlib
import io
import json
import re
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from annotation.channels.mturk_xml import answer_fields
from tacomet import action_files, gold, intervals, quadruple_files, task_files, task_tables
from tacomet.answer_files import against_truth, judging, labels
from tacomet.atomic import read_atomic
from tacomet.batches import converting, dates, mturk, yahoo
from tacomet.batches.crowd_form import Form
from tacomet.batches.submissions import ColumnChoice
from tacomet.building import events, replies
from tacomet.building.questions import Answer
from tacomet.errors import InputError
from tacomet.money import Amount
from tacomet.numerals import read_number
from tacomet.paper.bundle import read_bundle
from tacomet.quadruples import make_quadruple
from tacomet.tables import Column, TableFile, first_rows, read_header
from tacomet.tasks import Task
from tacomet.trip import babi, prediction_files, reading, typed, wikihow
from tests.reasoning.trip.samples import jsonl, records
from tests.tacomet.paper.samples import bundled, simulated_evidence

PIECES = [
    *",;|\t\n\r\"'\\/{}[]():=+-@#.<>&%$*_ 0m「。半",
    *("", "\0", "\x1b[31m", "\xa0", "\u3000", "\ufeff", "\u2028", "\ud800", "²", "٣", "½", "😀"),
    *("null", "true", "NaN", "-1", "1e99", "1,500", "1/0", "9" * 30, "9" * 5000, "[]", "{}", '""'),
    *('{"a": [1]}', "[[1]]", "[" * 3000, "```", "//", "@@", "&#0;", "&#xD800;", "Answer.", "q1"),
]
_TOKEN = re.compile(r'"[^"\n]{0,30}"|\w+|.', re.DOTALL)
WAYS = ("replace", "insert", "drop", "repeat", "copy", "cut", "drop line", "repeat line")


def spoiled(sample, edits):
    """Each edit is a way, a place from 0 to 1, and a piece."""
    for way, place, piece in edits:
        parts = (sample.splitlines(True) if "line" in way else _TOKEN.findall(sample)) or [""]
        at = int(place * (len(parts) - 1))
        parts[at : None if way == "cut" else at + 1] = {
            "replace": [piece],
            "insert": [piece, parts[at]],
            "repeat": [parts[at]] * 3,
            "repeat line": [parts[at]] * 2,
            "copy": [parts[(at * 7 + len(piece)) % len(parts)]],
        }.get(way, [])
        sample = "".join(parts)
    return sample


def _file(text):
    return TableFile("file", text.encode(errors="surrogatepass"))


def _of_file(read, *others, **options):
    return lambda text: read(_file(text), *others, **options)


def _money(text):
    try:
        return _AMOUNT.validate_python(text)
    except ValidationError as error:
        raise InputError(str(error)) from None


def _reply(text):
    for language in "en", "ja":
        with suppress(replies.Unusable):
            replies.read_tail(Answer(text, "complete"), _ROW, language)
        with suppress(replies.Unusable):
            replies.read_translation(Answer(text, "complete"), "X runs", language, chatty=True)


def _preview(file):
    return first_rows(file, read_header(file, [Column("head")]), 5)


def _converted(file):
    with tempfile.TemporaryDirectory() as folder:
        return converting.convert_file(file, Path(folder, "a.jsonl"), ColumnChoice(), "key")


def _yahoo_tasks(template):
    question = yahoo.Question(
        "q1", ["X が走る"], [yahoo.Part("正しい?", ["はい"], expected="はい")]
    )
    yahoo.write_tasks(io.BytesIO(), [question], template)


def _bundle(text):
    """The first line names a file, and the rest takes its place, under a new checksum."""
    name, _, content = text.partition("\n")
    files = _BUNDLE | ({name: _file(content).data} if name in _BUNDLE else {})
    if name != "manifest.json":
        sums = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        manifest = json.loads(files["manifest.json"]) | {"sha256": sums}
        files["manifest.json"] = json.dumps(manifest)
    with tempfile.NamedTemporaryFile() as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        file.flush()
        return read_bundle(Path(file.name))


with zipfile.ZipFile(io.BytesIO(bundled(simulated_evidence(2)))) as _zip:
    _BUNDLE = {name: _zip.read(name) for name in _zip.namelist()}

_AMOUNT = TypeAdapter(Amount)
_ROW = make_quadruple("X runs", "xEffect", "2 hours", "")
_TASKS = Path(__file__).parents[2] / "examples" / "tasks"
_TASK_FILES = [path.read_text() for path in sorted(_TASKS.glob("*.toml"))]
_PAIRED = task_files.read_task(
    _file(
        'show = ["q", "a"]\nsystem = "s"\nfacets = "f"\nmetrics = "m"\n'
        '[questions]\nkind = "preference"\ntext = "Which?"'
    ),
    task_files.QuickTask(),
)
_RATED = Task.checked(
    {"show": ["head", "tail"], "output": "tail", "consent": "", "captions": {}}
    | {"questions": [{"kind": kind, "text": "?"} for kind in ("interval", "likert", "number")]}
)
_DATASETS = [
    'head,relation,time,unit,seconds,tail,split\nX runs,xNeed,2,hours,7200,"X sits, up",train\n',
    '{"head": "X runs", "inferences": {"xNeed": {"3ヶ月": "X sits", "1 hour": ["a", null]}}}\n',
    'A title\nhead\trelation\ttail\nX runs\txWant\t"to rest"\n',
    '[{"head": "a", "rel": "xNeed", "tail": 1}, {"head": "b", "rel": "xNeed", "tail": true}]',
]
_ATOMIC = [
    'event,xNeed,oWant,split\nPersonX runs,"[""to go"", ""none""]",[],dev\n',
    "PersonX runs\txNeed\tto go\nPersonX sits\txWant\tperson y's chair\n",
    "PersonX runs @@ xNeed\tto go|to dress\n",
    '{"event": "Xが走る", "inference": {"event": {"before": ["Xが立つ"], "after": null}}}',
]
_INTERVALS = "item,annotator,answer,unit\n1,a,2,hours\n1,b,0,days\n2,a,1.5,min\n3,b,4,s\n"
_ANSWERS = [
    _INTERVALS,
    "item,annotator,answer,state,system,head\n1,a,yes,,s;t,h\n1,b,no,excluded,s;t,h\n2,a,no,,s,g\n",
    "item,annotator,answer,question\n1,a,2.5,size\n1,a,first,pick\n2,b,1e3,size\n2,b,tie,pick\n",
]
_BATCHES = [
    "HITId,AssignmentId,WorkerId,SubmitTime,WorkTimeInSeconds,Input.t1,Input.t2,Answer.amount1,"
    "Answer.unit1,Answer.amount2,Answer.unit2,Reject\n"
    "h,a,w,Mon Nov 27 11:14:58 PST 2023,61,x &amp; y,z,3,days,{},{},\n",
    "AssignmentId,WorkerId,Input.id,Answer.size.small,Answer.taskAnswers\n"
    'a,w,7,true,"[{""spans"": [{""startOffset"": 1}], ""ok"": {""yes"": true}}]"\n',
]
_PAIRS = jsonl(records(1))
_GOLD_PAIRS = reading.read_examples(_PAIRS)
_ACTIONS = action_files.read_actions(_file("opens the door\nshuts the door\n"))

# By name: the parser, which takes text, and its samples.
PARSERS = {
    "intervals": (
        intervals.parse_interval,
        ["1h30m", "an hour and a half later", "約1時間半", "二十分", "1 1/2 days", "1,5 hours"],
    ),
    "mentions": (intervals.seconds_mentioned, ["X waits half an hour, or 三日"]),
    "numerals": (read_number, ["1.5", "86,400.5", "1.234,5", "−１０", "1e3", "1'000"]),
    "money": (_money, ["12.50", "1,250.00", "1,50"]),
    "dates": (
        dates.read_time,
        ["Mon Nov 27 11:14:58 PST 2023", "11/27/2023 1:14 PM", "2023-11-27T11:14:58+09:00"],
    ),
    "crowd form": (
        lambda text: Form(["taskAnswers", "a.b"])([text, "true"]),
        ['[{"a": {"b": true}, "spans": [{"startOffset": 1}], "c": {"d": "e", "f": 1.5}}]'],
    ),
    "MTurk XML": (
        answer_fields,
        [
            '<?xml version="1.0" encoding="ASCII"?><QuestionFormAnswers xmlns="urn:a"><Answer>'
            "<QuestionIdentifier>q</QuestionIdentifier><FreeText>a &#55357;&#56832;</FreeText>"
            "</Answer></QuestionFormAnswers>"
        ],
    ),
    "replies": (
        _reply,
        ['<think>Hm.</think> Answer: "X says “hi” for 2 days."', "Xが「あ」と言う。"],
    ),
    "events": (
        lambda text: [events.find_events([text], language) for language in ("en", "ja")],
        ["to thank person y and leave", "PersonX's dog barks", "靴を履く"],
    ),
    "previews": (_of_file(_preview), _DATASETS + _ATOMIC),
    "datasets": (_of_file(quadruple_files.read_dataset, lambda *row: row), _DATASETS),
    "generations": (_of_file(quadruple_files.read_generations, lambda *row: row), _DATASETS),
    "ATOMIC": (_of_file(read_atomic, None, "train"), _ATOMIC),
    "majorities": (_of_file(labels.aggregate_file, "majority"), _ANSWERS[:2]),
    "amounts": (_of_file(labels.aggregate_file, "annotator-model"), [_INTERVALS]),
    "answers to report": (_of_file(judging.judgements_in), _ANSWERS),
    "item tables": (
        lambda text: judging.judgements_in(_file(_INTERVALS), _file(text)),
        ["item,system,head,time\n1,s;t,h,2 hours\n2,s,g,1 day\n3,t,g,NA\n"],
    ),
    "truth": (
        lambda text: against_truth.correlate_files(_file(_INTERVALS), _file(text)),
        ["item,truth\n1,60\n2,86400.5\n3,0\n"],
    ),
    "gold": (
        _of_file(gold.read_gold, _RATED),
        ["head,tail,interval_low,interval_high,likert,number,use\nh,t,1 s,1 day,3,2.5,gold\n"],
    ),
    "task files": (_of_file(task_files.read_task, task_files.QuickTask()), _TASK_FILES),
    "task tables": (
        _of_file(task_tables.read_judged, _PAIRED, []),
        ["q,a,s,f,m\nWhy?,So.,one,x,0.5\nWhy?,No.,two,x,NA\n"],
    ),
    "actions": (
        _of_file(action_files.read_actions),
        ['action\n"opens, it"\nshuts it\n', "category\tresponse\na\topens\nb\tshuts\n"],
    ),
    "utterances": (
        _of_file(action_files.read_requests, _ACTIONS, "actions"),
        ['{"utterance": "Hot.", "action": "opens the door", "acceptable": ["shuts the door"]}'],
    ),
    "MTurk results": (_of_file(mturk.read_results), _BATCHES),
    "conversion": (_of_file(_converted), [*_BATCHES, _INTERVALS]),
    "Yahoo templates": (
        _of_file(_yahoo_tasks),
        ["設問ID\tチェック設問有無\tチェック設問の解答(F02用)\tF01:ラベル\tF02:ラジオボタン\n"],
    ),
    "Yahoo results": (
        _of_file(yahoo.read_results, yahoo.ResultColumns()),
        ["設問ID\t回答者ID\t回答\tステータス\nq1\tu1\tはい\t却下\n"],
    ),
    "TRIP pairs": (_of_file(reading.read_as_far_as_it_goes), [_PAIRS.data.decode()]),
    "TRIP predictions": (
        _of_file(prediction_files.read_predictions, _GOLD_PAIRS, allow_missing=True),
        ['{"id": "0-C0", "label": 0, "conflict": [1, 3], "effects": {"lamp": {"power": 1}}}'],
    ),
    "typed stories": (
        lambda text: typed.typed_problem(text, text.replace("sat", "ran")),
        ["1. Ann found the [lamp].\n2. Ann sat down.", "Mr. Lee sat. He took Ann's hat."],
    ),
    "wikiHow": (
        _of_file(wikihow.read_questions),
        [
            "goal,steps\n" + "".join(f"How to Fix {x} - A,Take {x}. Mend {x}.\n" for x in "abcd"),
            "sent1,sent2,ending0,ending1,ending2,ending3,label\nxxx,Go.,a,b,c,d,2\n",
        ],
    ),
    "bAbI": (_of_file(babi.read_babi), ["1 Ann left.\n2 Where is Ann? \tout\t1\n"]),
    "bundles": (_bundle, [f"{name}\n{data.decode()}" for name, data in _BUNDLE.items()]),
}
